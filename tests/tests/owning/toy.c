// A library of handles that keeps a log, and aborts on a dead handle or an orphaned child.
#include <dlfcn.h>
#include <stdio.h>

enum { OK, FAILED, SHORT, PENDING };

typedef struct Toy {
    int id, is_live, children;
    struct Toy *parents[2], *part;
    void *context;
    long settings[3];
} Toy;

static char history[1024], taken[1024];
#define NOTE(...) sprintf(history + strlen(history), __VA_ARGS__), strcat(history, "\n")

const char *toyLog(void) { strcpy(taken, history); *history = 0; return taken; }
int toyNote(const char *text) { NOTE("%s", text); return OK; }

// Calls the driver, if a test has loaded one.
static int driver(const char *name, void *argument) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return library ? ((int (*)(void *))dlsym(library, name))(argument) : OK;
}

static void *current(void) { void *context = 0; driver("cuCtxGetCurrent", &context); return context; }
static Toy *live(Toy *toy) { if (!toy->is_live) abort(); return toy; }

// A negative id fails, and leaves a handle that must not be destroyed.
int toyCreateIn(Toy **out, int id, Toy *first, Toy *second) {
    *out = calloc(1, sizeof(Toy));
    if (id < 0) return FAILED;
    **out = (Toy){id, 1, 0, {first, second}, 0, current()};
    if (first) live(first)->children++;
    if (second) live(second)->children++;
    return OK;
}
int toyCreate(Toy **out, int id) { return toyCreateIn(out, id, 0, 0); }
int toyCreateMaybe(Toy **out, int id) { return id ? toyCreate(out, id) : OK; }
int toyCreateTwo(long *number, Toy **first, Toy **second, long given) {
    *number = given;
    return toyCreate(first, 1) || toyCreate(second, 2);
}
int toyCreateListing(Toy **out, int *values, int *count, int reported) { *count = reported; return toyCreate(out, 1); }
int toyPart(Toy *toy, Toy **out) {
    if (!live(toy)->part) toyCreate(&toy->part, toy->id * 10);
    *out = toy->part;
    return OK;
}

// That of 13 reports a failure.
int toyDestroy(Toy *toy) {
    if (live(toy)->children || (toy->context && toy->context != current())) abort();
    for (int i = 0; i < 2; i++) if (toy->parents[i]) live(toy->parents[i])->children--;
    toy->is_live = 0;
    NOTE("destroy %d", toy->id);
    return toy->id == 13 ? FAILED : OK;
}
int toyDestroyAt(Toy **toy) { int status = toyDestroy(*toy); *toy = 0; return status; }
int toyDestroyIn(Toy *parent, Toy *toy, short flags) { NOTE("in %d with %d", live(parent)->id, flags); return toyDestroy(toy); }
int toyDestroySynchronizing(Toy *toy) { if (driver("cuCtxSynchronize", 0)) abort(); return toyDestroy(toy); }
int toyFinish(Toy *toy, const char *reason) { NOTE("%s", reason); return toyDestroy(toy); }

int toyId(Toy *toy, int *id) { *id = live(toy)->id; return OK; }
int toyStep(Toy *toy, int status) { NOTE("step %d of %d", status, live(toy)->id); return status; }
int toyContext(Toy *toy, void **context) { *context = current(); return OK; }
int toyHome(Toy *toy, void **context) { *context = live(toy)->context; return OK; }
int toyUse(Toy *toy, void *stream) { return driver("cuStreamQuery", stream); }
int toySynchronize(Toy *toy) { return driver("cuCtxSynchronize", 0); }

int toyNumbers(int a, unsigned b, long c, size_t d, short e, float f) { NOTE("%d %u %ld %zu %d %g", a, b, c, d, e, f); return OK; }
int toyAdd(int *to, const int *from, int count) { while (count--) to[count] += from ? from[count] : 100; return OK; }
int toyCopy(void *to, const char *from, size_t size) { memcpy(to, from, size); return OK; }
int toyWords(const char *const *words, int count) { for (int i = 0; i < count; i++) NOTE("%s", words[i]); return OK; }
int toyOptional(const char *text, Toy *toy) { NOTE("%s %d", text ? text : "none", toy ? live(toy)->id : 0); return OK; }

int toyBump(long *value, long by) { *value += by; return OK; }
int toyDivide(int value, int by, int *quotient, int *rest) { *quotient = value / by; *rest = value % by; return OK; }
int toyTitle(int has_one, const char **title) { if (has_one) *title = "title"; return OK; }
long toyHalve(long value, int *rest) { *rest = value % 2; return value / 2; }
int toyLength(Toy *toy, long *length) { *length = live(toy)->id; return toy->id == 13 ? FAILED : OK; }
int toyFill(int *values, int capacity) { while (capacity--) values[capacity] = capacity + 1; return OK; }
int toyName(char *name, size_t capacity) { snprintf(name, capacity, "a long name"); return OK; }
int toyFillSome(int *values, unsigned *count, int reported) { toyFill(values, *count); *count = reported; return OK; }

// The list grows by `growth` after it was first measured.
int toyList(int *count, int *values, int length, int growth) {
    if (values) length += growth;
    int fits = *count >= length;
    *count = length;
    return fits ? toyFill(values, length) : SHORT;
}

// The size of a setting is 4 << key.
int toyGet(Toy *toy, int key, void *value) { memcpy(value, &live(toy)->settings[key], 4 << key); return OK; }
int toySet(Toy *toy, int key, const void *value) { memcpy(&live(toy)->settings[key], value, 4 << key); return OK; }
int toyGetSized(int key, void *value, size_t size, size_t *written, Toy *toy) {
    *written = 4 << key;
    return *written > size ? FAILED : toyGet(toy, key, value);
}
int toyGetInt(Toy *toy, int key, int *value) { return key ? FAILED : toyGet(toy, key, value); }
int toySetInt(Toy *toy, int key, int value) { return key ? FAILED : toySet(toy, key, &value); }
