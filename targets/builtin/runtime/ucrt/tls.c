/* The directory that tells the system what to copy for each thread. The linker finds it by name. */
typedef void (*callback)(void *module, unsigned long reason, void *reserved);

unsigned long _tls_index;
__attribute__((section(".tls"))) char _tls_start = 0;
__attribute__((section(".tls$ZZZ"))) char _tls_end = 0;

/* Callbacks are in sections that sort between these. */
__attribute__((used, section(".CRT$XLA"))) static const callback before_callbacks = 0;
__attribute__((used, section(".CRT$XLZ"))) static const callback after_callbacks = 0;

const struct {
    char *start, *end;
    unsigned long *index;
    const callback *callbacks;
    unsigned long zero_fill, characteristics;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index, &before_callbacks + 1};
