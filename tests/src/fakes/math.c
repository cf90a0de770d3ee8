// The math libraries, for the simulated driver. They compute nothing, but reach as far into each
// argument as the real ones may, on the same stream, so the simulator objects if that is too far.
#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER(name) ((int (*)())dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))
typedef int64_t wide;

static int writes(char *to, size_t size, void *stream) { return size && DRIVER("cuMemsetD8Async")(to, 0, size, stream); }
static int reads(char *from, size_t size, char *to, void *stream) {
    int (*copy)() = DRIVER("cuMemcpyDtoDAsync_v2");
    return size && (copy(to, from, (size_t)1, stream) || copy(to, from + size - 1, (size_t)1, stream));
}
static size_t bytes(int type) { return type == 5 ? 16 : type == 1 || type == 4 ? 8 : type == 2 || type == 14 ? 2 : type >= 28 ? 1 : 4; }

// One struct serves for every handle and descriptor.
typedef struct { void *stream; char *workspace, *pointers[3]; wide rows, columns, pitch, stride, batch, size, other; } State;
#define CREATE(name) int name(State **to) { *to = calloc(1, sizeof(State)); return 0; }
#define DESTROY(name) int name(State *it) { free(it); return 0; }
#define SET_STREAM(name) int name(State *it, void *stream) { it->stream = stream, it->workspace = 0; return 0; }
#define IGNORE(name) int name() { return 0; }

static size_t reach(State m) { return m.rows && m.columns ? m.size * ((m.batch - 1) * m.stride + (m.columns - 1) * m.pitch + m.rows) : 0; }
static int product(char *a, State sa, char *b, State sb, char *c, State sc, void *stream) {
    if (sa.pitch < sa.rows || sb.pitch < sb.rows || sc.pitch < sc.rows || sa.pitch < 1 || sb.pitch < 1) abort();
    return writes(c, reach(sc), stream) || reads(a, reach(sa), c, stream) || reads(b, reach(sb), c, stream);
}

int cublasGetProperty(int part, int *to) { *to = (int[]){CUBLAS_VERSION}[part]; return 0; }
CREATE(cublasCreate_v2) DESTROY(cublasDestroy_v2) SET_STREAM(cublasSetStream_v2) IGNORE(cublasSetPointerMode_v2) IGNORE(cublasSetMathMode)
int cublasSetWorkspace_v2(State *it, char *workspace, size_t size) { it->workspace = workspace, it->size = size; return 0; }
#define MATRIX(t, r, c, p, s, type) (State){.rows = t ? c : r, .columns = t ? r : c, .pitch = p, .stride = s, .batch = batch, .size = bytes(type)}
#define GEMM(suffix, count) \
    int cublasGemmStridedBatchedEx##suffix(State *it, int ta, int tb, count m, count n, count k, void *alpha, char *a, int at, count ap, wide as, \
        char *b, int bt, count bp, wide bs, void *beta, char *c, int ct, count cp, wide cs, count batch) { \
        return writes(it->workspace + it->size - 1, 1, it->stream) \
            || product(a, MATRIX(ta, m, k, ap, as, at), b, MATRIX(tb, k, n, bp, bs, bt), c, MATRIX(0, m, n, cp, cs, ct), it->stream); \
    } \
    int cublasGemmEx##suffix(State *it, int ta, int tb, count m, count n, count k, void *alpha, char *a, int at, count ap, \
        char *b, int bt, count bp, void *beta, char *c, int ct, count cp) { \
        return cublasGemmStridedBatchedEx##suffix(it, ta, tb, m, n, k, alpha, a, at, ap, 0, b, bt, bp, 0, beta, c, ct, cp, 0, 1); \
    } \
    int cublasAxpyEx##suffix(State *it, count n, void *alpha, int type, char *x, int xt, count xi, char *y, int yt) { \
        return writes(y, n * bytes(yt), it->stream) || reads(x, n * bytes(xt), y, it->stream); \
    }
GEMM(, int) GEMM(_64, wide)

CREATE(cublasLtCreate) DESTROY(cublasLtDestroy) CREATE(cublasLtMatmulDescCreate) DESTROY(cublasLtMatmulDescDestroy)
CREATE(cublasLtMatmulPreferenceCreate) DESTROY(cublasLtMatmulPreferenceDestroy) IGNORE(cublasLtMatmulPreferenceSetAttribute)
DESTROY(cublasLtMatrixLayoutDestroy)
int cublasLtMatrixLayoutCreate(State **to, int type, wide rows, wide columns, wide pitch) {
    *to = malloc(sizeof(State));
    **to = (State){.rows = rows, .columns = columns, .pitch = pitch, .batch = 1, .size = bytes(type)};
    return 0;
}
int cublasLtMatrixLayoutSetAttribute(State *it, int key, void *value, size_t size) { memcpy(key == 5 ? &it->batch : &it->stride, value, size); return 0; }
int cublasLtMatmulDescSetAttribute(State *it, int key, void *value, size_t size) {
    if (key == 8 || key == 17 || key == 18) memcpy(&it->pointers[key == 8 ? 0 : key - 16], value, size);
    return 0;
}
static _Atomic int heuristics;
int count_heuristics(void) { return heuristics; }
int cublasLtMatmulAlgoGetHeuristic(void *h, void *o, void *a, void *b, void *c, void *d, void *p, int wanted, size_t *result, int *count) {
    heuristics++, result[8] = 1000, *count = 1;
    return 0;
}
int cublasLtMatmul(void *h, State *it, void *alpha, char *a, State *sa, char *b, State *sb, void *beta, char *c, State *sc, char *d, State *sd,
    void *algorithm, char *workspace, size_t size, void *stream) {
    int status = writes(workspace, 1000, stream) || product(a, *sa, b, *sb, d, *sd, stream) || reads(c, reach(*sc), d, stream);
    for (int index = 0; index < 3 && !status; index++)
        status = it->pointers[index] && reads(it->pointers[index], index ? 4 : sd->rows * sd->size, d, stream);
    return status;
}

int curandGetProperty(int part, int *to) { *to = (int[]){10, 4, 0}[part]; return 0; }
CREATE(curandCreateGenerator) DESTROY(curandDestroyGenerator) SET_STREAM(curandSetStream)
IGNORE(curandSetPseudoRandomGeneratorSeed) IGNORE(curandGenerateSeeds)
#define GENERATE(name, size, unit) int name(State *it, char *to, size_t count) { \
    if (count % unit || (size_t)to % 16) abort(); \
    return writes(to, count * size, it->stream); \
}
GENERATE(curandGenerate, 4, 1) GENERATE(curandGenerateUniform, 4, 1) GENERATE(curandGenerateUniformDouble, 8, 1)
GENERATE(curandGenerateNormal, 4, 2) GENERATE(curandGenerateNormalDouble, 8, 2)

int cufftGetProperty(int part, int *to) { *to = (int[]){CUFFT_VERSION}[part]; return 0; }
static State plans[1 << 16];
static _Atomic int last_plan;
int cufftCreate(int *to) { *to = 1 + last_plan++ % ((1 << 16) - 1); return 0; }
IGNORE(cufftDestroy) IGNORE(cufftSetAutoAllocation)
int cufftSetStream(int plan, void *stream) { plans[plan].stream = stream; return 0; }
int cufftSetWorkArea(int plan, char *workspace) { plans[plan].workspace = workspace; return 0; }
int cufftXtMakePlanMany(int plan, int rank, wide *n, void *ie, wide is, wide id, int from, void *oe, wide os, wide od, int to, wide batch, size_t *size) {
    for (int axis = 0; axis < rank - 1; axis++) batch *= n[axis];
    wide whole = batch * n[rank - 1], half = batch * (n[rank - 1] / 2 + 1);
    plans[plan].size = bytes(from) * (bytes(from) > bytes(to) ? half : whole);
    plans[plan].other = bytes(to) * (bytes(to) > bytes(from) ? half : whole);
    *size = 300;
    return 0;
}
int cufftXtExec(int plan, char *from, char *to) {
    State it = plans[plan];
    if ((size_t)from % 16 || (size_t)to % 16) abort();
    return writes(it.workspace, 300, it.stream) || writes(to, it.other, it.stream) || reads(from, it.size, to, it.stream);
}

size_t cudnnGetVersion(void) { return 91900; }
CREATE(cudnnCreate) DESTROY(cudnnDestroy) SET_STREAM(cudnnSetStream)
CREATE(cudnnCreateTensorDescriptor) DESTROY(cudnnDestroyTensorDescriptor) CREATE(cudnnCreateFilterDescriptor) DESTROY(cudnnDestroyFilterDescriptor)
CREATE(cudnnCreateConvolutionDescriptor) DESTROY(cudnnDestroyConvolutionDescriptor)
IGNORE(cudnnSetConvolutionNdDescriptor) IGNORE(cudnnSetConvolutionGroupCount) IGNORE(cudnnSetConvolutionMathType)
int cudnnSetFilterNdDescriptor(State *it, int type, int format, int rank, int *counts) {
    for (it->size = type == 0 ? 4 : type == 1 ? 8 : 2; rank--;) it->size *= counts[rank];
    return 0;
}
int cudnnSetTensorNdDescriptorEx(State *it, int format, int type, int rank, int *counts) { return cudnnSetFilterNdDescriptor(it, type, format, rank, counts); }
#define PASS(name) \
    int cudnnGetConvolution##name##Algorithm_v7(void *h, void *a, void *b, void *c, void *d, int room, int *count) { *count = 1; return 0; } \
    int cudnnGetConvolution##name##WorkspaceSize(void *h, void *a, void *b, void *c, void *d, int algorithm, size_t *size) { *size = 500; return 0; } \
    int cudnnConvolution##name(State *it, void *one, State *sa, char *a, State *sb, char *b, void *how, int algorithm, char *workspace, size_t size, \
        void *zero, State *sc, char *c) { \
        if (((size_t)a | (size_t)b | (size_t)c) % 16) abort(); \
        return writes(workspace, 500, it->stream) || writes(c, sc->size, it->stream) || reads(a, sa->size, c, it->stream) || reads(b, sb->size, c, it->stream); \
    }
PASS(Forward) PASS(BackwardData) PASS(BackwardFilter)

static _Atomic int nccl_state, nccl_aborts, required_aborts, abort_status, nccl_destroyed;
void report_state(int state) { nccl_state = state; }
int count_aborted(void) { return nccl_aborts; }
void require_aborts(int count) { required_aborts = count; }
void end_aborts_with(int status) { abort_status = status; }
int count_destroyed(void) { return nccl_destroyed; }
static _Atomic int next_stalls, stalled;
void stall_next_call(void) { next_stalls = 1; }
int is_stalled(void) { return stalled; }
void resume_call(void) { stalled = 0; }
static void stall_if_asked(void) { if (atomic_exchange(&next_stalls, 0)) for (stalled = 1; stalled;) sched_yield(); }
int ncclGetVersion(int *to) { *to = 22809; return 0; }
typedef struct { int words[32]; } Id;
int ncclGetUniqueId(Id *to) { static int last; to->words[0] = ++last; return 0; }
int ncclCommInitRankConfig(State **to, int ranks, Id id, int rank) { stall_if_asked(), cublasCreate_v2(to), (*to)->batch = ranks; return 7; }
int ncclCommGetAsyncError(State *it, int *to) { stall_if_asked(), *to = nccl_state; return 0; }
int ncclCommDestroy(State *it) { free(it), nccl_destroyed++; return 0; }
int ncclCommAbort(State *it) { for (free(it), nccl_aborts++; nccl_aborts < required_aborts;) sched_yield(); return abort_status; }
IGNORE(ncclCommFinalize) IGNORE(ncclGroupStart) IGNORE(ncclGroupEnd)
static int moves(char *from, size_t read, char *to, size_t written, int type, void *stream) {
    size_t size = (size_t[]){1, 1, 4, 4, 8, 8, 2, 4, 8, 2}[type];
    return writes(to, written * size, stream) || reads(from, read * size, to, stream);
}
int ncclAllReduce(char *from, char *to, size_t n, int type, int op, State *it, void *stream) { return moves(from, n, to, n, type, stream); }
int ncclReduceScatter(char *from, char *to, size_t n, int type, int op, State *it, void *stream) { return moves(from, n * it->batch, to, n, type, stream); }
int ncclAllGather(char *from, char *to, size_t n, int type, State *it, void *stream) { return moves(from, n, to, n * it->batch, type, stream); }
int ncclBroadcast(char *from, char *to, size_t n, int type, int root, State *it, void *stream) { return moves(from, n, to, n, type, stream); }
int ncclSend(char *from, size_t n, int type, int peer, State *it, void *stream) { return moves(from, n, from, n, type, stream); }
int ncclRecv(char *to, size_t n, int type, int peer, State *it, void *stream) { return moves(to, n, to, n, type, stream); }
