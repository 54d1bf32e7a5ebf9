/* Each atomic operation at each size, alone and then from two threads. Two compilers build it, with NAME set to `own` and
   to `other`. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define ORDER __ATOMIC_ACQ_REL
#define ROUNDS 2000

#define ALONE(type)                                                                                                    \
    do {                                                                                                               \
        static _Alignas(16) type cells[3] = {7, -3, 7};                                                                \
        type *cell = &cells[1], expected = 1;                                                                          \
        CHECK(__sync_fetch_and_add(cell, 5) == (type)-3 && __sync_sub_and_fetch(cell, 3) == (type)-1);                 \
        CHECK(__sync_val_compare_and_swap(cell, 5, 6) == (type)-1 && __sync_bool_compare_and_swap(cell, -1, -9));      \
        CHECK(__sync_and_and_fetch(cell, 0x3c) == 0x34 && __sync_fetch_and_or(cell, 0x11) == 0x34);                    \
        CHECK(__sync_xor_and_fetch(cell, 0x0f) == 0x3a && __sync_nand_and_fetch(cell, 0x0f) == (type)~0x0a);           \
        CHECK(__sync_lock_test_and_set(cell, -100) == (type)~0x0a);                                                    \
        CHECK(!__atomic_compare_exchange_n(cell, &expected, 2, 0, ORDER, 0) && expected == (type)-100);                \
        CHECK(__atomic_compare_exchange_n(cell, &expected, 2, 0, ORDER, 0) && __atomic_exchange_n(cell, 4, 0) == 2);   \
        CHECK(__atomic_fetch_sub(cell, 6, ORDER) == 4 && __atomic_and_fetch(cell, 7, __ATOMIC_RELEASE) == 6);          \
        __sync_lock_release(cell);                                                                                     \
        CHECK(cells[0] == 7 && *cell == 0 && cells[2] == 7);                                                           \
    } while (0)

struct counters {
    unsigned __int128 wide;
    long whole;
    short narrow;
};

void *NAME(void *shared) {
    struct counters *counters = shared;
    ALONE(signed char);
    ALONE(unsigned char);
    ALONE(short);
    ALONE(unsigned short);
    ALONE(int);
    ALONE(unsigned);
    ALONE(long);
    ALONE(__int128);
    for (int round = 0; round < ROUNDS; round++) {
        __sync_fetch_and_add(&counters->wide, (unsigned __int128)1 << 64 | 1);
        __atomic_fetch_add(&counters->whole, 1, __ATOMIC_RELAXED);
        short seen = 0;
        while (!__atomic_compare_exchange_n(&counters->narrow, &seen, seen - 1, 1, ORDER, __ATOMIC_RELAXED)) {}
    }
    return 0;
}

#ifdef HAS_MAIN
void *other(void *);

int main(void) {
    static struct counters counters;
    pthread_t thread;
    pthread_create(&thread, 0, other, &counters);
    NAME(&counters);
    pthread_join(thread, 0);
    CHECK(counters.wide == ((unsigned __int128)1 << 64 | 1) * 2 * ROUNDS);
    CHECK(counters.whole == 2 * ROUNDS && counters.narrow == -2 * ROUNDS);
}
#endif
