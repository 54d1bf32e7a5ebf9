// A function with clones keeps its meaning, whatever it takes and gives, and however it is reached.
// targets: linux windows musl
#include "check.h"

struct large { long words[5]; };

#define CLONES __attribute__((target_clones("default", "avx2", "sse4.2,arch=x86-64-v4")))

CLONES static int count(void) {
    static int calls;
    return ++calls;
}

CLONES struct large shifted(struct large value, int amount, long double *sum) {
    for (int i = 0; i < 5; i++) *sum += value.words[i] += amount;
    return value;
}

CLONES long double halved(long double value) { return value / 2; }
CLONES unsigned factorial(unsigned n) { return n ? n * factorial(n - 1) : 1; }

static int (*volatile pointer)(void) = count;
static int constructed;
CLONES __attribute__((constructor)) static void construct(void) { constructed++; }

int main(void) {
    CHECK(count() == 1 && pointer() == 2 && pointer == count);
    long double sum = 0;
    struct large before = { { 1, 2, 3, 4, 5 } }, after = shifted(before, 10, &sum);
    CHECK(sum == 65 && after.words[4] == 15 && before.words[4] == 5);
    CHECK(halved(5) == 2.5 && factorial(5) == 120 && constructed == 1);
}
