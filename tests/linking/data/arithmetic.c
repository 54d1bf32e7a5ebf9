/* Prints a digest of each operation that needs a runtime helper, over seeded operands. GCC compiles it, and the test
   compares a link against libgcc with one against Gantry's runtime. */
#include <fenv.h>
#include <stdio.h>
#include <string.h>

typedef unsigned long long u64;
typedef unsigned __int128 u128;
typedef __int128 i128;
typedef _Float128 quad;

#ifndef ROUNDS
#define ROUNDS 6000
#endif

static u64 seed, digest;

static u64 next(void) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9 ^ seed >> 32;
}

/* Long runs of equal bits reach the carries and the ties. */
static u128 bits(void) {
    u128 value = (u128)next() << 64;
    value |= next();
    for (int runs = next() % 4; runs; runs--) {
        u128 run = ~(u128)0 >> next() % 128;
        run <<= next() % 128;
        value = next() & 1 ? value | run : value & ~run;
    }
    return value;
}

static u128 integer(void) {
    u128 value = bits();
    return value >> next() % 128;
}

static u128 nonzero(void) {
    u128 value = integer();
    return value ? value : 1;
}

/* Exponents crowd around the ends of the range, the middle, and the ends of the narrower formats. */
static u128 encoding(int fraction_bits, int exponent_bits) {
    static const int centres[] = {0, 0, 0, 0, 15, -20, 127, -140, 1023, -1050, 16383, -16383, 8190, -8190};
    int bias = (1 << (exponent_bits - 1)) - 1, exponent = bias + centres[next() % 14];
    exponent += (int)(next() % 65) - 32;
    exponent = exponent < 0 ? 0 : exponent > 2 * bias ? 2 * bias + 1 : exponent;
    u128 fraction = next() % 8 ? bits() >> (128 - fraction_bits) : 0;
    return fraction | (u128)((next() & 1) << exponent_bits | exponent) << fraction_bits;
}

#define RANDOM(name, type, expression)                                                                                 \
    static type name(void) {                                                                                           \
        union { u128 bits; type value; } both = {expression};                                                          \
        return both.value;                                                                                             \
    }

RANDOM(any_float, float, encoding(23, 8))
RANDOM(any_double, double, encoding(52, 11))
RANDOM(any_quad, quad, encoding(112, 15))

static void mix(const void *value, size_t size) {
    for (const unsigned char *byte = value; size--; byte++)
        digest = (digest ^ *byte) * 0x100000001b3;
}

/* Which NaN comes out is not specified. */
#define MIX(expression)                                                                                                \
    do {                                                                                                               \
        volatile __auto_type result = expression;                                                                      \
        int raised = strict ? fetestexcept(FE_ALL_EXCEPT) : 0;                                                         \
        mix(&raised, sizeof raised);                                                                                   \
        if (result == result)                                                                                          \
            mix((void *)&result, _Generic(result, long double: 10, default: sizeof result));                                   \
    } while (0)

/* A strict operation also honours the rounding mode and raises the right exceptions. */
#define TRY(is_strict, left, right, check)                                                                             \
    do {                                                                                                               \
        static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};                              \
        const int strict = is_strict;                                                                                  \
        seed = digest = 1;                                                                                             \
        for (int round = 0; round < ROUNDS; round++) {                                                                   \
            volatile __auto_type a = left;                                                                             \
            volatile __auto_type b = right;                                                                            \
            fesetround(modes[strict ? round % 4 : 0]);                                                                 \
            feclearexcept(FE_ALL_EXCEPT);                                                                              \
            check;                                                                                                     \
            fesetround(FE_TONEAREST);                                                                                  \
        }                                                                                                              \
        printf("%s of %s: %016llx\n", #check, #left, digest);                                                          \
    } while (0)

#define TO_INTEGER(any, type, low, high) TRY(0, any(), 0, if (a > low && a < high) MIX((type)a))
#define WITH_INTEGERS(any, type)                                                                                       \
    TRY(0, integer(), 0, MIX((type)a));                                                                                \
    TRY(0, (i128)-integer(), 0, MIX((type)a));                                                                         \
    TO_INTEGER(any, i128, -0x1p127f, 0x1p127f);                                                                        \
    TO_INTEGER(any, u128, 0, 0x1.fffffep127f)
#define BOTH_PARTS(expression) { MIX(__real__(expression)); MIX(__imag__(expression)); }
#define PAIR(any) ({ __auto_type real = any(); __builtin_complex(real, any()); })
#define COMPLEX(any)                                                                                                   \
    TRY(0, PAIR(any), PAIR(any), BOTH_PARTS(a * b));                                                                   \
    TRY(0, PAIR(any), PAIR(any), BOTH_PARTS(a / b))
#define SUPPORTS(feature) printf("%s %d\n", feature, __builtin_cpu_supports(feature) != 0);

#ifdef __x86_64__
typedef long double x87;

static u128 with_leading_bit(u128 bits) { return bits >> 63 << 64 | (u128)((bits >> 63 & 0x7fff) != 0) << 63 | (u64)bits; }

RANDOM(any_half, _Float16, encoding(10, 5))
RANDOM(any_x87, x87, with_leading_bit(encoding(63, 15)))
#endif

int main(void) {
    TRY(0, integer(), nonzero(), MIX(a / b));
    TRY(0, integer(), nonzero(), MIX(a % b));
    TRY(0, (i128)bits(), (i128)-nonzero(), MIX(a / b));
    TRY(0, (i128)bits(), (i128)nonzero(), MIX(a % b));
    TRY(0, (u64)bits(), 0, MIX(__builtin_popcountll(a)));
    WITH_INTEGERS(any_float, float);
    WITH_INTEGERS(any_double, double);
    WITH_INTEGERS(any_quad, quad);
    TO_INTEGER(any_quad, int, -0x1p31, 0x1p31);
    TO_INTEGER(any_quad, u64, 0, 0x1p64);
    TRY(0, (int)bits(), 0, MIX((quad)a));
    TRY(0, (u64)bits(), 0, MIX((quad)a));
    TRY(1, any_quad(), any_quad(), MIX(a + b));
    TRY(1, any_quad(), any_quad(), MIX(a - b));
    TRY(1, any_quad(), 0, MIX(a - a));
    TRY(1, any_quad(), any_quad(), MIX(a * b));
    TRY(1, any_quad(), any_quad(), MIX(a / b));
    TRY(0, any_quad(), any_quad(), MIX((a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b)));
    TRY(0, any_quad(), any_quad(), MIX(__builtin_isunordered(a, b)));
    TRY(1, any_quad(), 0, MIX((double)a));
    TRY(1, any_quad(), 0, MIX((float)a));
    TRY(0, any_double(), 0, MIX((quad)a));
    TRY(0, any_float(), 0, MIX((quad)a));
    TRY(0, any_double(), (int)(next() % 41) - 20, MIX(__builtin_powi(a, b)));
    COMPLEX(any_float);
    COMPLEX(any_double);
    COMPLEX(any_quad);
#ifdef __x86_64__
    WITH_INTEGERS(any_half, _Float16);
    WITH_INTEGERS(any_x87, x87);
    TRY(1, any_quad(), 0, MIX((x87)a));
    TRY(1, any_quad(), 0, MIX((_Float16)a));
    TRY(1, any_x87(), 0, MIX((_Float16)a));
    TRY(1, any_double(), 0, MIX((_Float16)a));
    TRY(1, any_float(), 0, MIX((_Float16)a));
    TRY(0, any_x87(), 0, MIX((quad)a));
    TRY(0, any_half(), 0, MIX((float)a));
    COMPLEX(any_x87);
#include "supports.inc"
    printf("%d %d\n", __builtin_cpu_is("intel"), __builtin_cpu_is("amd"));
#endif
}
