/* Atomic objects and builtins: their values, and that two threads lose no update. */
#include "check.h"
#include <stdatomic.h>
#ifdef _WIN32
#include <process.h>
#define START(function) _beginthread(function, 0, NULL)
#else
#include <pthread.h>
#define START(function) pthread_create(&(pthread_t){0}, NULL, (void *(*)(void *))function, NULL)
#endif
enum { ROUNDS = 20000 };
static _Atomic int count, finished;
static _Atomic double total;
static _Atomic unsigned odd_product = 1;
static _Thread_local int own = 5;
static int lock, guarded;

static void work(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        count++, total += 0.5, odd_product *= 3, own++;
        while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) {}
        guarded++;
        __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
    }
    CHECK(own == ROUNDS + 5);
    atomic_fetch_add_explicit(&finished, 1, memory_order_release);
}

int main(void) {
    START(work);
    work(NULL);
    while (atomic_load_explicit(&finished, memory_order_acquire) < 2) {}
    unsigned product = 1;
    for (int i = 0; i < 2 * ROUNDS; i++) product *= 3;
    CHECK(count == 2 * ROUNDS && total == ROUNDS && odd_product == product && guarded == 2 * ROUNDS);

    _Atomic signed char small = 127;
    CHECK(small++ == 127 && small == -128 && (small -= 300) == 84 && (small += 1.5) == 85 && (small >>= 1) == 42);
    _Atomic _Bool flag = 0;
    CHECK((flag += 2) == 1 && flag-- == 1 && !flag);
    int numbers[4], *_Atomic pointer = numbers;
    CHECK(++pointer == numbers + 1 && (pointer += 2) == numbers + 3);
    struct Pair { short a, b; } expected = {1, 3};
    _Atomic struct Pair pair = (struct Pair){1, 2};
    CHECK(!atomic_compare_exchange_strong(&pair, &expected, ((struct Pair){5, 6})) && expected.b == 2);
    CHECK(atomic_compare_exchange_strong(&pair, &expected, ((struct Pair){5, 6})) && atomic_exchange(&pair, expected).b == 6);
    unsigned char bits = 0xf0;
    CHECK(__atomic_nand_fetch(&bits, 0x3c, __ATOMIC_SEQ_CST) == 0xcf && __sync_fetch_and_xor(&bits, 1) == 0xcf);
    CHECK(__sync_val_compare_and_swap(&bits, 0, 1) == 0xce && __sync_bool_compare_and_swap(&bits, 0xce, 1) && bits == 1);
    atomic_thread_fence(memory_order_seq_cst), atomic_signal_fence(memory_order_acq_rel);
}
