// Joined and simplified instructions give what GCC's code gives, on values at the edges of each width.
// targets: linux aarch64 riscv64
// levels: -O2
// with-gcc: combined_peer.c
#include <stdio.h>

#define NAME(name) own_##name
#define OTHER(name) peer_##name
#include "support/combined_cases.h"

static const Long values[] = {
    0, 1, 3, 8, 31, 32, 0x60, 0x80, 0xff, 0x100, 0x8000, 0x7ff000, 0x7fffffff, 0x80000000, 0xffffffff, 0x100000000,
    0x1ffffffff, 0x123456789abcdef, -1, -2, -4095, -4096, -0x7fffffffffffffff - 1,
};
enum { COUNT = sizeof values / sizeof *values };

#define CHECKER(T)                                                                                                     \
    static __attribute__((noinline)) void check_##T(int number, Word own(T, T, T), Word peer(T, T, T)) {               \
        for (int i = 0; i < COUNT * COUNT * COUNT; i++) {                                                              \
            Long a = values[i % COUNT], b = values[i / COUNT % COUNT], c = values[i / COUNT / COUNT];                  \
            if (own((T)a, (T)b, (T)c) != peer((T)a, (T)b, (T)c)) {                                                     \
                printf("case %d of " #T " differs on %llx, %llx, %llx\n", number, a, b, c);                            \
                return;                                                                                                \
            }                                                                                                          \
        }                                                                                                              \
    }
CHECKER(int) CHECKER(unsigned) CHECKER(Long) CHECKER(Word) CHECKER(short)

#define CHECK(T, number, expression)                                                                                   \
    Word peer_##T##_##number(T, T, T);                                                                                 \
    check_##T(number, own_##T##_##number, peer_##T##_##number);

int main(void) { ALL_CASES(CHECK) }
