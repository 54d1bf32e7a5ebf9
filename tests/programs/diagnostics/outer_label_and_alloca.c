// targets: linux
int f(int size) {
    __label__ out;
    char *kept = __builtin_alloca(size);
    void leave(void) { goto out; } // error: into one that calls 'alloca'
    *kept = 1;
    leave();
out:
    return *kept;
}
