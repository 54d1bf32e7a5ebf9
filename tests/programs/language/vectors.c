/* Every operator on vectors of every size agrees, lane by lane, with the same operator on scalars. */
#include "check.h"
static volatile int seed = 3;
#define EACH for (int i = 0; i < LANES; i++)
#define BINARY(op) r = a op b; EACH CHECK(r[i] == (Lane)(a[i] op b[i])); r = a op 3; EACH CHECK(r[i] == (Lane)(a[i] op 3));
#define COMPARE(op) { __typeof__(a op b) mask = a op b; EACH CHECK(mask[i] == -(a[i] op b[i])); }
#define REAL BINARY(+) BINARY(-) BINARY(*) BINARY(/) COMPARE(<) COMPARE(>=) COMPARE(==) r = -a; EACH CHECK(r[i] == (Lane)-a[i]);
#define INTEGER REAL BINARY(%) BINARY(&) BINARY(^) BINARY(>>) r = ~(b << b); EACH CHECK(r[i] == (Lane)~(b[i] << b[i])); \
    r = __builtin_shuffle(a, b, a); EACH CHECK(r[i] == (a[i] & LANES ? b : a)[a[i] & (LANES - 1)]);
#define TEST(name, Type, size, operators) static void name(void) { \
    typedef Type Lane; \
    typedef Lane Vector __attribute__((vector_size(size))); \
    enum { LANES = size / sizeof(Lane) }; \
    Vector a = {0}, b = {0}, r; \
    EACH a[i] = (i - 2) * seed * 7 + 4, b[i] = 1 + (i + seed) % 5; \
    operators \
    r = a; r += b; r[1] *= 2; \
    CHECK(r[0] == (Lane)(a[0] + b[0]) && r[1] == (Lane)(2 * (Lane)(a[1] + b[1]))); }
TEST(bytes, signed char, 16, INTEGER)
TEST(few_bytes, unsigned char, 4, INTEGER)
TEST(shorts, unsigned short, 8, INTEGER)
TEST(ints, int, 32, INTEGER)
TEST(longs, unsigned long long, 16, INTEGER)
TEST(wide_bytes, unsigned char, 32, INTEGER)
TEST(wide_shorts, short, 64, INTEGER)
TEST(wide_longs, long long, 32, INTEGER)
TEST(huge_ints, unsigned, 128, INTEGER)
TEST(floats, float, 16, REAL)
TEST(doubles, double, 64, REAL)

typedef int Ints __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
typedef double Doubles __attribute__((vector_size(32)));
typedef short Shorts __attribute__((vector_size(8)));

#define VECTOR(Lane, lanes) Lane __attribute__((vector_size(sizeof(Lane) * lanes)))
#define CONVERT(From, To, lanes) { \
    VECTOR(From, lanes) from; \
    for (int i = 0; i < lanes; i++) from[i] = (To)-1 < 0 || (From)0.5 == 0 ? 5 * seed - 9 * i : 5 * seed + 9 * i; \
    VECTOR(To, lanes) to = __builtin_convertvector(from, VECTOR(To, lanes)); \
    for (int i = 0; i < lanes; i++) CHECK(to[i] == (To)from[i]); }
#define CONVERT_FROM(From, lanes) CONVERT(From, signed char, lanes) CONVERT(From, unsigned short, lanes) CONVERT(From, int, lanes) \
    CONVERT(From, unsigned long long, lanes) CONVERT(From, float, lanes) CONVERT(From, double, lanes)
static void conversions(void) {
    CONVERT_FROM(unsigned char, 4) CONVERT_FROM(signed char, 8) CONVERT_FROM(short, 2) CONVERT_FROM(unsigned, 8)
    CONVERT_FROM(long long, 4) CONVERT_FROM(float, 2) CONVERT_FROM(float, 8) CONVERT_FROM(double, 4)
}

static void shuffles_between_sizes(void) {
    VECTOR(short, 4) few = {seed, 4, 5, 6};
    VECTOR(short, 16) many = __builtin_shufflevector(few, few + 10, 0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 1, 0);
    CHECK(many[0] == 3 && many[4] == 13 && many[8] == 16 && many[15] == 3);
    VECTOR(short, 2) pair = __builtin_shufflevector(many, many * 2, 24, 5);
    CHECK(pair[0] == 32 && pair[1] == 14);
}

OPAQUE static Doubles twice(Doubles value) { return value + value; }

int main(void) {
    bytes(), few_bytes(), shorts(), ints(), longs(), wide_bytes(), wide_shorts(), wide_longs(), huge_ints(), floats(), doubles();
    conversions(), shuffles_between_sizes();
    Ints a = {seed, 1, -2}, b = {10, 20, 30, 40};
    Ints mixed = __builtin_shufflevector(a, b, 7, 0, 2, 4), reversed = __builtin_shuffle(b, (Ints){3, 2, 1, 4});
    CHECK(mixed[0] == 40 && mixed[1] == 3 && mixed[2] == -2 && mixed[3] == 10 && reversed[0] == 40 && reversed[3] == 10);
    Floats reals = __builtin_convertvector(a, Floats);
    CHECK(reals[2] == -2 && reals[3] == 0 && ((Ints)reals)[1] == 0x3f800000 && twice(__builtin_convertvector(a, Doubles))[0] == 6);
    CHECK((long long)__builtin_convertvector(b, Shorts) == 0x28001e0014000a && ((Shorts)(long long)seed)[0] == 3);
    CHECK((__int128)b >> 96 == 40 && (a + b)[seed] == 40);
}
