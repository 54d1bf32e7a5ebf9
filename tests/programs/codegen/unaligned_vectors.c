/* Each vector operation gives the same result whether or not its operand in memory is aligned. */
#include "check.h"
#define VECTOR(name, lane) typedef lane name __attribute__((vector_size(16), aligned(1), may_alias))
VECTOR(floats, float);
VECTOR(doubles, double);
VECTOR(bytes, signed char);
VECTOR(shorts, unsigned short);
VECTOR(ints, int);
VECTOR(naturals, unsigned);
VECTOR(longs, long long);

#define ANY(X, T) \
    X(T, add, a + b) X(T, subtract, a - b) X(T, multiply, a * b) X(T, negate, -b) \
    X(T, equal, a == b) X(T, unequal, a != b) X(T, less, a < b) X(T, at_most, a <= b) X(T, greater, a > b) X(T, at_least, a >= b)
#define INTEGER(X, T) \
    ANY(X, T) X(T, and, a & b) X(T, or, a | b) X(T, xor, a ^ b) X(T, and_not, ~a & b) X(T, left, b << 3) X(T, right, b >> 3)
#define ALL(X) \
    ANY(X, floats) X(floats, divide, a / b) X(floats, truncate, __builtin_convertvector(b, ints)) \
    X(floats, truncate_unsigned, __builtin_convertvector(b, naturals)) \
    X(floats, interleave, __builtin_shufflevector(a, b, 0, 4, 1, 5)) X(floats, pick, __builtin_shufflevector(a, b, 1, 0, 7, 6)) \
    ANY(X, doubles) X(doubles, divide, a / b) X(doubles, high, __builtin_shufflevector(a, b, 1, 3)) \
    INTEGER(X, bytes) INTEGER(X, shorts) INTEGER(X, ints) INTEGER(X, longs) \
    X(ints, convert, __builtin_convertvector(b, floats)) X(ints, reverse, __builtin_shufflevector(b, b, 3, 2, 1, 0))

/* The load is the last thing before the operation, where it can be folded in on either side. */
#define DEFINE(T, name, expression) \
    __attribute__((noipa)) static T T##_##name(T a, T *memory) { T b = *memory; return (T)(expression); } \
    __attribute__((noipa)) static T T##_##name##_swapped(T b, T *memory) { T a = *memory; (void)a; return (T)(expression); }
ALL(DEFINE)

static _Alignas(16) char aligned[16], shifted[32];
#define SAME(T, function) { \
        T given = (T)(floats){2, 7.5, 3, 9}, expected = function(given, (T *)aligned), actual = function(given, (T *)(shifted + 4)); \
        CHECK(!memcmp(&expected, &actual, 16)); \
    }
#define TEST(T, name, expression) SAME(T, T##_##name) SAME(T, T##_##name##_swapped)

OPAQUE static void mark_large(int *marks, const float *values, float limit, int count) {
    for (int index = 0; index < count; index++) marks[index] = limit < values[index];
}

int main(void) {
    *(floats *)aligned = *(floats *)(shifted + 4) = (floats){5, 7.5, 1, 40};
    ALL(TEST)
    static _Alignas(16) float values[41] = {[6] = 3};
    int marks[40];
    volatile int count = 40;
    mark_large(marks, values + 1, 2, count);
    CHECK(marks[5] == 1 && marks[6] == 0);
}
