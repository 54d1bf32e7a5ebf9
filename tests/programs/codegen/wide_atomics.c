// Threads update objects that are wider than a register, through every kind of operation, and lose no update.
// targets: linux musl aarch64 riscv64
// flags: -pthread -latomic
#include "../check.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 3000 };
#define BOTH_HALVES (((unsigned __int128)1 << 64) + 1)

struct pair { long first, second; };
struct triple { long first, second, third; };
static _Atomic struct pair pair;
static _Atomic struct triple triple;
static _Atomic long double real;
static _Atomic unsigned __int128 operated;
static unsigned __int128 fetched;

static void *count(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        struct pair seen = pair;
        CHECK(seen.first == seen.second);
        while (!atomic_compare_exchange_weak(&pair, &seen, ((struct pair){seen.first + 1, seen.second + 1}))) {}
        struct triple found = triple;
        while (!atomic_compare_exchange_weak(&triple, &found, ((struct triple){found.first + 1, 0, found.third + 2}))) {}
        real += 0.5;
        operated += BOTH_HALVES;
        __atomic_fetch_add(&fetched, BOTH_HALVES, __ATOMIC_RELAXED);
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], 0, count, 0);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], 0);
    CHECK(atomic_exchange(&pair, ((struct pair){7, 8})).second == THREADS * ROUNDS);
    CHECK(atomic_load(&pair).second == 8);
    CHECK(atomic_load(&triple).third == 2 * THREADS * ROUNDS);
    CHECK(real == THREADS * ROUNDS / 2);
    CHECK(operated == BOTH_HALVES * THREADS * ROUNDS);
    CHECK(__atomic_exchange_n(&fetched, 6, __ATOMIC_SEQ_CST) == BOTH_HALVES * THREADS * ROUNDS);
    CHECK(__atomic_nand_fetch(&fetched, 3, __ATOMIC_SEQ_CST) == ~(unsigned __int128)2);
    CHECK(__sync_val_compare_and_swap(&fetched, 5, 9) == ~(unsigned __int128)2);
}
