void jump_from_gcc(void **buffer) { __builtin_longjmp(buffer, 1); }

int is_jumped_back_to_gcc(void (*jump)(void **)) {
    void *buffer[5];
    if (__builtin_setjmp(buffer)) return 1;
    jump(buffer);
    return 0;
}
