/* Threads update objects that are too wide for plain atomic instructions, and end through pthread_exit. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

struct triple {
    long long parts[3];
};

static _Atomic struct triple triple;
static _Atomic unsigned __int128 wide;
static atomic_int cleaned;

static void clean(void *unused) { cleaned++; }

static void *work(void *unused) {
    pthread_cleanup_push(clean, 0);
    for (int round = 0; round < 20000; round++) {
        struct triple old = triple;
        while (!atomic_compare_exchange_weak(&triple, &old, ((struct triple){{old.parts[0] + 1, 0, old.parts[2] + 1}}))) {}
        wide += (unsigned __int128)1 << 63;
    }
    pthread_exit(0);
    pthread_cleanup_pop(0);
}

int main(void) {
    pthread_t threads[4];
    for (int index = 0; index < 4; index++)
        pthread_create(&threads[index], 0, work, 0);
    for (int index = 0; index < 4; index++)
        pthread_join(threads[index], 0);
    struct triple last = triple;
    printf("%d %d %d %d\n", (int)last.parts[0], (int)last.parts[2], (int)(wide >> 63), cleaned);
}
