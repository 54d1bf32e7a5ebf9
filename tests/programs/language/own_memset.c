// A C library's own `memset` and `memcpy` must not become calls of themselves, even when their loops are inlined.
// targets: linux aarch64 riscv64
#include <stddef.h>

#define PLAIN_LOOPS __attribute__((optimize("-fno-tree-loop-distribute-patterns")))

PLAIN_LOOPS static inline void fill(char *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] = byte;
}

__attribute__((noinline)) static void fill_through(char *to, int byte, size_t size) { fill(to, byte, size); }

PLAIN_LOOPS __attribute__((noinline)) static void copy(char *restrict to, const char *restrict from, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] = from[i];
}

void *memset(void *to, int byte, size_t size) { return fill_through(to, byte, size), to; }
void *memcpy(void *restrict to, const void *restrict from, size_t size) { return copy(to, from, size), to; }

int main(void) {
    static char first[100], second[100];
    void *(*volatile set)(void *, int, size_t) = memset;
    void *(*volatile move)(void *, const void *, size_t) = memcpy;
    move(second, set(first, 'x', 70), 60);
    return second[59] != 'x' || second[60] != 0;
}
