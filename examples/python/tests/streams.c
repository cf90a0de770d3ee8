/* A driver that only writes down which streams record events and which wait for them. */

#include <stdio.h>
#include <string.h>

char calls[1024];
int live_events;
int failure; /* what a wait returns */

static void *current;

static int note(const char *call, void *stream) {
    size_t length = strlen(calls);
    snprintf(calls + length, sizeof calls - length, "%s %zu,", call, (size_t)stream);
    return 0;
}

int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDevicePrimaryCtxRetain(size_t *context, int device) { *context = 0x100 + device; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuCtxGetDevice(int *device) { *device = (size_t)current - 0x100; return 0; }
int cuStreamCreateWithPriority(size_t *stream, unsigned flags, int priority) { *stream = 99; return 0; }
int cuStreamDestroy_v2(void *stream) { return 0; }
int cuStreamWaitEvent(void *stream, void *event, unsigned flags) { note("wait", stream); return failure; }
int cuEventCreate(size_t *event, unsigned flags) { *event = 8; live_events++; return 0; }
int cuEventDestroy_v2(void *event) { live_events--; return 0; }
int cuEventRecord(void *event, void *stream) { return note("record", stream); }
