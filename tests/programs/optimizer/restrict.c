// The promise of `restrict` holds within one call, and says nothing of the next, even once both are inlined.
#include "check.h"

#define APART __attribute__((noipa)) static

static inline void spread(int *restrict to, const int *restrict from, int count) {
    for (int i = 0; i < count; i++)
        to[i] += *from;
}

// Each call reads what the last one wrote.
APART void in_turns(int *a, int *b, int count, int rounds) {
    while (rounds--) {
        spread(a, b, count);
        int *old = a;
        a = b;
        b = old;
    }
}

// Only the second round writes the element that both read, and it does not read it.
static inline int step(int *restrict to, const int *restrict from, int round) {
    int sum = 0;
    for (int i = 0; i < 2; i++)
        if (round == 1)
            to[i] = 100;
        else
            sum += *from;
    return sum;
}

static int shared[2];

APART int across_rounds(int *to, int rounds) {
    int sum = 0;
    for (int round = 0; round < rounds; round++)
        sum += step(to, shared, round);
    return sum;
}

static inline void copy_pair(int *restrict to, const int *restrict from) {
    for (int i = 0; i < 1; i++)
        to[i] = from[i] + 1;
}

// With the inner loop unrolled, the outer one must not be vectorized as if its calls were independent.
APART void chained(int *to, const int *from, int count) {
    for (int i = 0; i < count; i++)
        copy_pair(to + i, from + i);
}

int main(void) {
    int a[9] = { 1 }, b[9] = { 1 };
    in_turns(a, b, 9, 4);
    CHECK(a[0] == 5 && b[0] == 8 && a[8] == 4 && b[8] == 7);

    shared[0] = 1;
    CHECK(across_rounds(shared, 3) == 202);

    int line[33] = { 0 };
    chained(line + 1, line, 32);
    CHECK(line[32] == 32);
}
