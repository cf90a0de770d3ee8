// Two devices, whose primary contexts are the handles 0x100 and 0x101.
int fault;        // what every call returns, once it is not 0
int query_status; // what queries and elapsed times return
int wait_status;  // what waits return
int live;         // handles and allocations that have not been released
int capturing;
int silent;       // whether pinned allocations succeed without an address

static __thread void *current;
typedef struct { void *context; } *Handle;

#define CALL if (fault) return fault
#define IN_CONTEXT CALL; if (!current) return 201
#define ON(handle) IN_CONTEXT; if ((size_t)handle > 2 && ((Handle)handle)->context != current) return 400

static int make(void **out, size_t size) {
    if (size > 1 << 30) return 2;
    posix_memalign(out, 256, size);
    memset(*out, 0xcd, size);
    __sync_fetch_and_add(&live, 1);
    return 0;
}
static int handle(void **out) { IN_CONTEXT; make(out, 8); ((Handle)*out)->context = current; return 0; }
static int release(void *pointer) { IN_CONTEXT; free(pointer); __sync_fetch_and_sub(&live, 1); return 0; }
static int copy(void *to, const void *from, size_t size) { IN_CONTEXT; if (size) memcpy(to, from, size); return 0; }

int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
int cuGetErrorString(int code, const char **text) { CALL; *text = "the fake's words"; return 0; }
int cuInit(unsigned flags) { CALL; return 0; }
int cuDeviceGetCount(int *count) { CALL; *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { CALL; *device = ordinal; return ordinal < 2 ? 0 : 101; }
int cuDevicePrimaryCtxRetain(size_t *context, int device) { CALL; *context = 0x100 + device; __sync_fetch_and_add(&live, 1); return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { CALL; __sync_fetch_and_sub(&live, 1); return 0; }
int cuCtxGetCurrent(void **context) { CALL; *context = current; return 0; }
int cuCtxSetCurrent(void *context) { CALL; current = context; return 0; }
int cuCtxGetDevice(int *device) { IN_CONTEXT; *device = (size_t)current - 0x100; return 0; }
int cuCtxSynchronize(void) { IN_CONTEXT; return wait_status; }

int cuMemAlloc_v2(void **out, size_t size) { IN_CONTEXT; return size ? make(out, size) : 1; }
int cuMemHostAlloc(void **out, size_t size, unsigned flags) { return silent ? 0 : cuMemAlloc_v2(out, size); }
int cuMemFree_v2(void *pointer) { return release(pointer); }
int cuMemFreeHost(void *pointer) { return release(pointer); }
int cuMemsetD8_v2(void *to, char value, size_t size) { IN_CONTEXT; memset(to, value, size); return 0; }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return copy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return copy(to, from, size); }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size, void *stream) { ON(stream); return copy(to, from, size); }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size, void *stream) { ON(stream); return copy(to, from, size); }
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t size, void *stream) { ON(stream); return copy(to, from, size); }

int cuStreamCreateWithPriority(void **out, unsigned flags, int priority) { return handle(out); }
int cuStreamDestroy_v2(void *stream) { return release(stream); }
int cuStreamQuery(void *stream) { ON(stream); return query_status; }
int cuStreamSynchronize(void *stream) { ON(stream); return wait_status; }
int cuStreamBeginCapture_v2(void *stream, int mode) { ON(stream); capturing = 1; return 0; }
int cuStreamIsCapturing(void *stream, int *status) { ON(stream); *status = capturing; return 0; }
int cuStreamEndCapture(void *stream, void **graph) { ON(stream); capturing = 0; return handle(graph); }
int cuGraphInstantiateWithFlags(void **out, void *graph, size_t flags) { return handle(out); }
int cuGraphDestroy(void *graph) { return release(graph); }
int cuGraphExecDestroy(void *graph) { return release(graph); }

int cuEventCreate(void **out, unsigned flags) { return handle(out); }
int cuEventDestroy_v2(void *event) { return release(event); }
int cuEventRecord(void *event, void *stream) { ON(stream); return 0; }
int cuEventQuery(void *event) { ON(event); return query_status; }
int cuEventSynchronize(void *event) { ON(event); return wait_status; }
int cuEventElapsedTime(float *ms, void *start, void *end) { ON(start); *ms = 1.5f; return query_status; }

int cuModuleLoadDataEx(void **out, void *image, unsigned count, int *keys, void **values) { return handle(out); }
int cuModuleUnload(void *module) { return release(module); }
int cuModuleGetFunction(void **out, void *module, const char *name) { ON(module); *out = module; return strcmp(name, "scale") ? 500 : 0; }

// The one kernel: scale(float *values, float factor, unsigned char count).
int cuLaunchKernel(void *kernel, int gx, int gy, int gz, int bx, int by, int bz, int shared, void *stream, void **arguments, void *extra) {
    ON(stream);
    ON(kernel);
    for (int i = 0; i < *(unsigned char *)arguments[2]; i++) (*(float **)arguments[0])[i] *= *(float *)arguments[1];
    return 0;
}
