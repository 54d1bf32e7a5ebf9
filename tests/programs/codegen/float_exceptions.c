/* Comparisons and conversions raise the exceptions that Annex F gives them, and no others. */
// flags: -lm
// targets: linux musl windows
#include "check.h"
#include <fenv.h>
static volatile int truth;
#define RAISES(flags, work) do { feclearexcept(FE_ALL_EXCEPT); work; CHECK(fetestexcept(FE_ALL_EXCEPT) == (flags)); } while (0)
/* Whether dropping a fraction is inexact is left open. */
#define IS_INVALID(work) do { feclearexcept(FE_ALL_EXCEPT); work; CHECK(fetestexcept(FE_INVALID)); } while (0)
OPAQUE static void note(int value) { truth = value; }

/* As a value, as a branch, and as a choice. */
#define COMPARES(flags, expected, test) do { \
        RAISES(flags, truth = test); CHECK(truth == expected); \
        RAISES(flags, truth = !(test)); CHECK(truth != expected); \
        RAISES(flags, if (test) note(1); else truth = 0); CHECK(truth == expected); \
        RAISES(flags, truth = test ? 5 : 9); CHECK(truth == (expected ? 5 : 9)); \
    } while (0)

#define REAL(name, T) OPAQUE static void name(void) { \
        static volatile T nan = __builtin_nan(""), one = 1, two = 2, infinity = __builtin_inf(), real; \
        COMPARES(FE_INVALID, 0, nan < one); COMPARES(FE_INVALID, 0, one <= nan); \
        COMPARES(FE_INVALID, 0, nan > one); COMPARES(FE_INVALID, 0, one >= nan); \
        COMPARES(0, 0, nan == one); COMPARES(0, 1, nan != one); COMPARES(0, 1, one < two); COMPARES(0, 1, !!nan); \
        COMPARES(0, 0, __builtin_isless(nan, one)); COMPARES(0, 0, __builtin_islessequal(one, nan)); \
        COMPARES(0, 0, __builtin_isgreater(nan, one)); COMPARES(0, 0, __builtin_isgreaterequal(nan, 1)); \
        COMPARES(0, 0, __builtin_islessgreater(nan, one)); COMPARES(0, 1, __builtin_isunordered(one, nan)); \
        COMPARES(0, 1, __builtin_isless(one, two)); COMPARES(0, 0, __builtin_isless(one, one)); \
        COMPARES(0, 1, __builtin_islessequal(one, one)); COMPARES(0, 1, __builtin_isgreater(two, one)); \
        COMPARES(0, 0, __builtin_isgreaterequal(one, two)); COMPARES(0, 1, __builtin_islessgreater(two, one)); \
        COMPARES(0, 1, __builtin_isnan(nan)); COMPARES(0, 0, __builtin_isinf(nan)); COMPARES(0, 0, __builtin_isnormal(nan)); \
        COMPARES(0, 0, __builtin_isfinite(nan)); COMPARES(0, 0, __builtin_isfinite(infinity)); \
        COMPARES(0, 1, __builtin_isfinite(two)); COMPARES(0, 1, __builtin_fpclassify(1, 0, 0, 0, 0, nan)); \
        RAISES(0, { T a = nan; T b = one; real = __builtin_isless(a, b) ? a : b; }); CHECK(real == 1); \
        RAISES(FE_INVALID, { T a = nan; T b = one; real = a < b ? a : b; }); CHECK(real == 1); \
        EXACTLY(T, int, -0x1p31) EXACTLY(T, unsigned, 0x1.8p31) EXACTLY(T, long long, -0x1p63) \
        EXACTLY(T, unsigned long long, 1) EXACTLY(T, unsigned long long, 0) EXACTLY(T, unsigned long long, 0x1p63) \
        EXACTLY(T, unsigned long long, 0x1.fp63) EXACTLY(T, __int128, -0x1p127) EXACTLY(T, __int128, 3) \
        EXACTLY(T, unsigned __int128, 0x1.8p127) EXACTLY(T, unsigned __int128, 0x1.8p63) EXACTLY(T, unsigned __int128, 1) \
        OUT_OF_RANGE(T, int, 0x1p31) OUT_OF_RANGE(T, long long, 0x1p63) OUT_OF_RANGE(T, unsigned long long, 0x1p64) \
        OUT_OF_RANGE(T, unsigned long long, nan) OUT_OF_RANGE(T, __int128, nan) OUT_OF_RANGE(T, unsigned __int128, infinity) \
        static volatile unsigned __int128 wide = -1; \
        RAISES(FE_INEXACT, real = wide >> 1); \
    }
#define EXACTLY(T, Integer, number) { \
        static volatile T given = number, back; \
        static volatile Integer integer; \
        RAISES(0, integer = given); CHECK(integer == (Integer)number); \
        RAISES(0, back = integer); CHECK(back == given); \
    }
#define OUT_OF_RANGE(T, Integer, number) { volatile T given = number; static volatile Integer integer; IS_INVALID(integer = given); }
REAL(single, float)
REAL(twice, double)
REAL(extended, long double)

#define VECTOR(name, T, Signed, Unsigned, huge) OPAQUE static void name(void) { \
        typedef T reals __attribute__((vector_size(16))); \
        typedef Signed masks __attribute__((vector_size(16))); \
        typedef Unsigned naturals __attribute__((vector_size(16))); \
        static volatile reals nan = {1, __builtin_nan("")}, numbers = {huge, 1}, back; \
        static volatile masks mask; \
        static volatile naturals converted; \
        RAISES(FE_INVALID, mask = nan < numbers); RAISES(FE_INVALID, mask = nan >= numbers); \
        RAISES(0, mask = nan == numbers); RAISES(0, mask = nan != numbers); \
        RAISES(0, converted = __builtin_convertvector(numbers, naturals)); \
        CHECK(converted[0] == (Unsigned)huge && converted[1] == 1); \
        RAISES(0, back = __builtin_convertvector(converted, reals)); CHECK(back[0] == huge && back[1] == 1); \
        IS_INVALID(mask = __builtin_convertvector(numbers, masks)); \
    }
VECTOR(singles, float, int, unsigned, 0x1.8p31)
VECTOR(doubles, double, long long, unsigned long long, 0x1.8p63)

int main(void) {
    single(), twice(), extended(), singles(), doubles();
    static volatile double nan = __builtin_nan(""), root;
    RAISES(0, root = __builtin_sqrt(nan));
}
