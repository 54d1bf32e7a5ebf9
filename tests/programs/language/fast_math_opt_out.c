/* Turning part of -ffast-math off again keeps results exact. */
// flags: -ffast-math -fno-associative-math -fno-reciprocal-math
// targets: linux
// levels: -O2 -O3
#include "check.h"
__attribute__((noipa)) static float sum(float *terms, int count) {
    float total = 0;
    for (int i = 0; i < count; i++) total += terms[i];
    return total;
}
__attribute__((noipa)) static double tenth(double value) { return value / 10; }

int main(void) { CHECK(sum((float[64]){1e8f, 1, 1, 1, -1e8f}, 64) == 0 && tenth(3) == 0.3); }
