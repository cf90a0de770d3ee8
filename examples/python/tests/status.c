/* ctypes raises a pending exception in place of a function's result. These keep the result. */

int status;

void call(int (*entry)(void *, void *), void *input, void *output) {
    status = entry(input, output);
}

void call_for_device(int (*entry)(int, int, void *), int type, int id, void *output) {
    status = entry(type, id, output);
}
