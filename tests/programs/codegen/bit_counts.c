// Counts of bits are right for each length and position, and raise no floating-point exception.
// flags: -lm
#include <fenv.h>

static int ones(unsigned long long value) {
    int count = 0;
    for (volatile int bit = 0; bit < 64; bit++) count += value >> bit & 1;
    return count;
}

int main(void) {
    feclearexcept(FE_ALL_EXCEPT);
    for (int high = 0; high < 64; high++)
        for (int low = 0; low <= high; low++)
            for (int fill = 0; fill < 3; fill++) {
                unsigned long long between = (unsigned long long[]){0, -1, 0x9e3779b97f4a7c15}[fill];
                volatile unsigned long long wide = (between >> (63 - high) | 1ull << high | 1ull << low) >> low << low;
                volatile unsigned narrow = wide;
                if (__builtin_clzll(wide) != 63 - high || __builtin_ctzll(wide) != low) return 1;
                if (__builtin_popcountll(wide) != ones(wide) || __builtin_popcount(narrow) != ones(narrow)) return 2;
                if (high < 32 && (__builtin_clz(narrow) != 31 - high || __builtin_ctz(narrow) != low)) return 3;
                // These count the bits of zero too.
                if (__builtin_ffs(narrow) != (low < 32 ? low + 1 : 0)) return 4;
                if (__builtin_clrsbll(wide >> 1) != 63 - high || __builtin_clrsb(high < 32 ? 0 : -1) != 31) return 5;
            }
    return fetestexcept(FE_ALL_EXCEPT) ? 6 : 0;
}
