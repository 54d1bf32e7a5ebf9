/* _BitInt wraps at its own width, and so does a bit-field wider than int. -fwrapv makes signed overflow wrap too. */
// flags: -std=gnu23 -fwrapv
#include "check.h"
#include <limits.h>
OPAQUE static unsigned _BitInt(100) square(unsigned _BitInt(100) value) { return value * value; }
OPAQUE static _BitInt(7) successor(_BitInt(7) value) { return value + (_BitInt(7))1; }
OPAQUE static int grows(int value) { return value + 1 > value; }

int main(void) {
    CHECK(square(((unsigned _BitInt(100))1 << 60) + 1) == ((unsigned __int128)1 << 61) + 1 && successor(63) == -64);
    volatile unsigned _BitInt(3) tiny = 5;
    volatile double real = 6.5;
    CHECK(~tiny == 2 && -tiny == 3 && (tiny += 4) == 1 && (unsigned _BitInt(3))real == 6 && (unsigned _BitInt(1))(tiny + 1) == 0);
    _BitInt(33) product;
    CHECK(__builtin_mul_overflow(65536, 65536 * tiny, &product) && product == -4294967296);
    volatile struct { unsigned long long wide : 40; } bits = {1};
    CHECK(bits.wide << 39 << 1 == 0 && !grows(INT_MAX));
}
