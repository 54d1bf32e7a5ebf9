// flags: -fopenmp -Wall -Wextra
// targets: linux aarch64 riscv64
#include "../check.h"
#include <omp.h>

_Static_assert(_OPENMP == 201511, "as GCC 12 says");

extern int own;
#pragma omp threadprivate(own)
int own = 1;
static int global = 5;

#pragma omp declare simd
static int twice(int x) { return 2 * x; }

static void sharing(void) {
    struct { int a, b; } pair = {1, 2};
    int array[3] = {1, 2, 3}, scratch = 9, threads = 0;
    own = 42;
#pragma omp parallel num_threads(4) firstprivate(pair, array, global) private(scratch) copyin(own) default(shared)
    {
        scratch = omp_get_thread_num();
        pair.b += scratch, array[2] += scratch, global += scratch, own += scratch;
#pragma omp barrier
        CHECK(pair.b == 2 + scratch && array[2] == 3 + scratch && global == 5 + scratch && own == 42 + scratch);
        CHECK(!strcmp(__func__, "sharing"));
#pragma omp master
        threads += omp_get_num_threads();
#pragma omp single copyprivate(array, own)
        array[0] = own = 77;
        CHECK(array[0] == 77 && own == 77);
    }
    CHECK(threads == 4 && scratch == 9 && pair.b == 2 && array[0] == 1 && global == 5);
#pragma omp parallel if (parallel : threads < 0) num_threads(4)
    CHECK(omp_get_num_threads() == 1);
}

static void exclusion(void) {
    long plain = 0, named = 0, locked = 0, once = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 5000; i++) {
#pragma omp critical
        {
            plain++;
#pragma omp critical(other)
            named += twice(1);
        }
        omp_set_lock(&lock), locked++, omp_unset_lock(&lock);
#pragma omp flush
#pragma omp single nowait
#pragma omp atomic
        once++;
    }
    omp_destroy_lock(&lock);
    CHECK(plain == 10000 && named == 20000 && locked == 10000 && once == 5000);
}

static void sections(void) {
    int done[3] = {0}, last = 0, sum = 0;
#pragma omp parallel sections num_threads(2) lastprivate(last) reduction(+ : sum)
    {
        done[0]++, last = 1, sum += 1;
#pragma omp section
        {
#pragma omp parallel for reduction(+ : sum)
            for (int i = 0; i < 5; i++) sum += i;
            done[1]++, last = 2;
        }
#pragma omp section
        done[2]++, last = 3, sum += 100;
    }
    CHECK(done[0] == 1 && done[1] == 1 && done[2] == 1 && last == 3 && sum == 111);
}

static void atomics(void) {
    struct { unsigned low : 15, high : 17; } bits = {0, 0};
    static char tickets[10000], bytes[10000];
    int count[2] = {0}, ticket = 0, swapped = 0, swaps = 0, flip = 3, got;
    float half = 0;
    long double wide = 0;
    char *cursor = bytes;
#pragma omp parallel for num_threads(2) private(got) reduction(+ : swaps)
    for (int i = 0; i < 10000; i++) {
#pragma omp atomic
        count[i % 2] = count[i % 2] + twice(1);
#pragma omp atomic update seq_cst
        half += 0.5;
#pragma omp atomic
        wide = 1 + wide;
#pragma omp atomic
        bits.high++;
#pragma omp atomic
        flip = 10 - flip;
#pragma omp atomic
        cursor = cursor + 1;
        if (i % 3 == 0) {
#pragma omp atomic capture
            got = ticket++;
        } else if (i % 3 == 1) {
#pragma omp atomic capture
            { got = ticket; ticket = ticket + 1; }
        } else {
#pragma omp atomic capture
            { ticket++; got = ticket; }
            got--;
        }
        tickets[got]++;
#pragma omp atomic capture
        { got = swapped; swapped = i; }
        swaps += got;
    }
    CHECK(count[0] == 10000 && count[1] == 10000 && half == 5000 && wide == 10000 && bits.high == 10000 && !bits.low);
    CHECK(flip == 3 && cursor == bytes + 10000 && swaps + swapped == 9999 * 5000);
    for (int i = 0; i < 10000; i++) CHECK(tickets[i] == 1);
#pragma omp atomic write
    half = 2.5;
#pragma omp atomic read
    got = half;
    CHECK(got == 2);
}

int main(void) { sharing(), exclusion(), sections(), atomics(); }
