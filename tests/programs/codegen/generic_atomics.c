// The runtime's functions for objects of any size are atomic beside the instructions that other code uses.
// targets: linux musl aarch64 riscv64
// flags: -pthread
#include "../check.h"
#include <pthread.h>
#include <stddef.h>

enum { ROUNDS = 200000 };
void load(size_t, void *, void *, int) __asm__("__atomic_load");
void exchange(size_t, void *, void *, void *, int) __asm__("__atomic_exchange");
_Bool compare_exchange(size_t, void *, void *, void *, int, int) __asm__("__atomic_compare_exchange");

static long narrow;
static __int128 wide;

#define COUNT_BY_CALLS(object)                                                                                         \
    do {                                                                                                               \
        __typeof__(object) seen, next;                                                                                 \
        load(sizeof object, &object, &seen, __ATOMIC_SEQ_CST);                                                         \
        do next = seen + 1;                                                                                            \
        while (!compare_exchange(sizeof object, &object, &seen, &next, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));           \
    } while (0)

static void *count_by_calls(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        COUNT_BY_CALLS(narrow);
        COUNT_BY_CALLS(wide);
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, count_by_calls, 0);
    for (int round = 0; round < ROUNDS; round++) {
        __atomic_fetch_add(&narrow, 1, __ATOMIC_SEQ_CST);
        __atomic_fetch_add(&wide, 1, __ATOMIC_SEQ_CST);
    }
    pthread_join(thread, 0);
    long swapped = 5;
    exchange(sizeof narrow, &narrow, &swapped, &swapped, __ATOMIC_SEQ_CST);
    CHECK(swapped == 2 * ROUNDS && narrow == 5);
    CHECK(wide == 2 * ROUNDS);
}
