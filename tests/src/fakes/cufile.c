// cuFile, for the simulated driver. It moves real bytes through that driver, which thus sees the order
// of the transfers, and it ends the process at what the real library would get wrong.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define DRIVER(name) ((int (*)())dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))
#define REQUIRE(condition, cause) if (!(condition)) fprintf(stderr, "%s: %s\n", __func__, cause), abort()
#define LOCKED(...) pthread_mutex_lock(&lock); __VA_ARGS__; pthread_mutex_unlock(&lock)

typedef struct { int own, cuda; } Status;
enum { DRIVER_ERROR = 5011, INVALID_VALUE = 5022, ALREADY_REGISTERED = 5023, READ = 0, WRITE = 1, COMPLETE = 0x10, FAILED = 0x40 };

// Registered memory, memory in flight, or a registered stream.
typedef struct Range { struct Range *next; char *base; size_t size; int kind, is_being_queued; void *stream; } Range;
static Range *registered, *in_flight, *streams;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// How often the driver is open, and how many files, buffers, streams and batches it knows.
_Atomic int opened, objects;

static Range **find(Range **list, char *base) {
    while (*list && (*list)->base != base) list = &(*list)->next;
    return list;
}

static Range *add(Range **list, Range range) {
    range.next = *list;
    return *list = memcpy(malloc(sizeof range), &range, sizeof range);
}

static void take_out(Range **list, Range *range) {
    while (*list != range) list = &(*list)->next;
    *list = range->next;
    free(range);
}

// It is 0 unless the driver has allocated the address. The simulator objects if a callback asks.
static int kind_of(char *address) {
    int memory_type = 2, kind = 0, *to = &kind;
    DRIVER("cuPointerGetAttributes")(1, &memory_type, &to, address);
    return kind;
}

Status cuFileDriverOpen() { kind_of(0); opened++; return (Status){0}; }
Status cuFileDriverClose_v2() { kind_of(0); REQUIRE(!objects, "the driver is in use"); opened--; return (Status){0}; }

Status cuFileHandleRegister(int **file, struct { long type; int descriptor; } *description) {
    REQUIRE(opened, "the driver is closed");
    *file = memcpy(malloc(sizeof(int)), &description->descriptor, sizeof(int));
    objects++;
    return (Status){0};
}
void cuFileHandleDeregister(int *file) { free(file); objects--; }

Status cuFileBufRegister(char *base, size_t size) {
    REQUIRE(opened, "the driver is closed");
    if (!size) return (Status){INVALID_VALUE};
    Range range = {.base = base, .size = size, .kind = kind_of(base)};
    LOCKED(int is_new = !*find(&registered, base); if (is_new) add(&registered, range), objects++);
    return (Status){is_new ? 0 : ALREADY_REGISTERED};
}

Status cuFileBufDeregister(char *base) {
    int kind = kind_of(base);
    LOCKED(
        Range *range = *find(&registered, base);
        REQUIRE(range, "the memory is not registered");
        REQUIRE(range->kind == kind, "the memory was freed while it was registered");
        for (Range *it = in_flight; it; it = it->next) {
            REQUIRE(it->base + it->size <= base || base + range->size <= it->base, "the memory is in flight");
        }
        take_out(&registered, range), objects--
    );
    return (Status){0};
}

Status cuFileStreamRegister(void *stream) {
    REQUIRE(opened, "the driver is closed");
    LOCKED(REQUIRE(!*find(&streams, stream), "the stream is registered"); add(&streams, (Range){.base = stream}), objects++);
    return (Status){0};
}

Status cuFileStreamDeregister(void *stream) {
    // The real library waits for it too, so it must be live.
    DRIVER("cuStreamSynchronize")(stream);
    LOCKED(REQUIRE(*find(&streams, stream), "the stream is not registered"); take_out(&streams, *find(&streams, stream)), objects--);
    return (Status){0};
}

typedef struct { int mode; char *base; long offset, skip; size_t size; int *file; int opcode; void *cookie; } Request;

static Range *begin(Request it, void *stream) {
    REQUIRE(it.size, "the real library refuses an empty request, or never ends it");
    Range range = {.base = it.base + it.skip, .size = it.size, .stream = stream, .is_being_queued = !!stream};
    LOCKED(
        REQUIRE(!stream || *find(&streams, stream), "the real library can corrupt the heap on an unregistered stream");
        for (Range *other = in_flight; other; other = other->next) {
            REQUIRE(other->stream != stream || !other->is_being_queued, "two calls at once have the stream");
        }
        Range *flight = add(&in_flight, range)
    );
    return flight;
}

static void end(Range *flight) {
    LOCKED(
        for (Range *older = flight->next; older && flight->stream; older = older->next) {
            REQUIRE(older->stream != flight->stream, "it overtook a transfer with the same stream handle");
        }
        take_out(&in_flight, flight)
    );
}

static long move(Request it, void *stream) {
    char *memory = it.base + it.skip;
    long (*call)() = it.opcode == READ ? (long (*)())pread : (long (*)())pwrite;
    if (!kind_of(memory)) return call(*it.file, memory, it.size, it.offset);
    char *staging = malloc(it.size);
    int error = it.opcode == WRITE && DRIVER("cuMemcpyDtoHAsync_v2")(staging, memory, it.size, stream);
    long count = error ? 0 : call(*it.file, staging, it.size, it.offset);
    if (it.opcode == READ) error = DRIVER("cuMemcpyHtoDAsync_v2")(memory, staging, count, stream);
    free(staging);
    return error ? -DRIVER_ERROR : count;
}

// Outside a stream, cuFile has one of its own, and waits for it.
static long move_now(Request it, Range *flight) {
    void *stream = 0;
    int is_cudas = kind_of(it.base + it.skip), is_non_blocking = 1;
    REQUIRE(!is_cudas || !DRIVER("cuStreamCreate")(&stream, is_non_blocking), "no context is current");
    long count = move(it, stream);
    if (stream) DRIVER("cuStreamSynchronize")(stream), DRIVER("cuStreamDestroy_v2")(stream);
    end(flight);
    return count;
}

typedef struct { Range *flight; long count, *status; } Outcome;
static void report(Outcome *it) { *it->status = it->count; end(it->flight); free(it); }

static Status queue(Request it, long *status, void *stream) {
    Outcome *outcome = malloc(sizeof *outcome);
    // The real library may allocate here. This takes nothing, but a capture minds it just as much.
    DRIVER("cuMemAlloc_v2")(&(void *){0}, (size_t)0);
    Range *flight = begin(it, stream);
    *outcome = (Outcome){flight, move(it, stream), status};
    // Time for another thread to call too.
    usleep(100);
    LOCKED(flight->is_being_queued = 0);
    REQUIRE(!DRIVER("cuLaunchHostFunc")(stream, report, outcome), "the stream takes no work");
    return (Status){0};
}

#define TRANSFER(name, opcode) \
    long name(int *file, char *base, size_t size, long offset, long skip) { \
        Request it = {0, base, offset, skip, size, file, opcode}; \
        return move_now(it, begin(it, 0)); \
    } \
    Status name##Async(int *file, char *base, size_t *size, long *offset, long *skip, long *status, void *stream) { \
        return queue((Request){0, base, *offset, *skip, *size, file, opcode}, status, stream); \
    }
TRANSFER(cuFileRead, READ) TRANSFER(cuFileWrite, WRITE)

// A batch moves its bytes as late as it can: one request for each question.
typedef struct { Request *requests; int left; Range *flights[]; } Batch;
typedef struct { void *cookie; int state; long status; } Event;

Status cuFileBatchIOSetUp(Batch **batch, int count) {
    *batch = calloc(1, sizeof(Batch) + count * sizeof(Range *));
    objects++;
    return (Status){0};
}

Status cuFileBatchIOSubmit(Batch *batch, int count, Request *requests) {
    for (batch->requests = requests; batch->left < count; batch->left++) batch->flights[batch->left] = begin(requests[batch->left], 0);
    return (Status){0};
}

Status cuFileBatchIOGetStatus(Batch *batch, int least, int *count, Event *event) {
    Request it = batch->requests[--batch->left];
    long status = move_now(it, batch->flights[batch->left]);
    *event = (Event){it.cookie, status < 0 ? FAILED : COMPLETE, status};
    *count = 1;
    return (Status){0};
}

void cuFileBatchIODestroy(Batch *batch) { REQUIRE(!batch->left, "a request is in flight"); free(batch); objects--; }
