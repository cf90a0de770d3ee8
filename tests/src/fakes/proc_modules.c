// cuFile 1.16 and later hang if /proc/modules is missing, as it is in some sandboxes.
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

static void *forward(const char *function, const char *path, const char *mode) {
    void *(*real)(const char *, const char *) = dlsym((void *)-1L /* RTLD_NEXT */, function);
    int is_missing = path && !strcmp(path, "/proc/modules") && access(path, R_OK);
    return real(is_missing ? "/dev/null" : path, mode);
}

void *fopen(const char *path, const char *mode) { return forward("fopen", path, mode); }
void *fopen64(const char *path, const char *mode) { return forward("fopen64", path, mode); }
