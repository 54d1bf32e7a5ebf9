// Straight-line code that may be done in vectors, against a volatile twin, at each overlap of its arrays.
#include "check.h"

#define DEFINE(name, qualifier, T, ...)                                                            \
    __attribute__((noipa)) static void name(qualifier T *r, qualifier T *a, qualifier T *b, T k) { \
        __VA_ARGS__;                                                                               \
    }
#define FOUR(X) X(0); X(1); X(2); X(3)

#define SUM(i) r[i] = a[i] + b[i]
#define SCALE(i) r[i] = r[i] * k + (i + 1)
#define READ(i) T x##i = a[i], y##i = b[i]
#define BLEND(i) r[i] = x##i + y##i + k
#define DIFFER(i) r[i + 4] = x##i - y##i
#define BACKWARD(i) r[3 - i] = x##i - y##i + r[3 - i]
#define SHIFTED(i) r[i + 1] = r[i] + k
#define DISTURBED(i) r[i] = r[i] + k - r[i + 4], *a = 9

#define KERNELS(X)                                            \
    X(sum, FOUR(SUM))                                         \
    X(scale, FOUR(SCALE))                                     \
    X(butterfly, FOUR(READ); FOUR(BLEND); FOUR(DIFFER))       \
    X(backward, FOUR(READ); FOUR(BACKWARD))                   \
    X(shifted, FOUR(SHIFTED))                                 \
    X(disturbed, FOUR(DISTURBED))                             \
    X(overwritten, READ(0); READ(1); *r = 5; READ(2); READ(3); FOUR(BLEND))

#define JOIN(a, b) a##_##b
#define NAME(name, T) JOIN(name, T)
#define COMPARE(name, ...)                                                    \
    DEFINE(NAME(name, T), , T, __VA_ARGS__)                              \
    DEFINE(NAME(slow_##name, T), volatile, T, __VA_ARGS__)               \
    static void NAME(compare_##name, T)(void) {                          \
        for (int at = 0; at < 20; at++) {                                     \
            T fast[40], slow[40];                                             \
            for (int i = 0; i < 40; i++) fast[i] = slow[i] = i * i % 23;      \
            NAME(name, T)(fast + 8, fast + at, fast + 30, 3);            \
            NAME(slow_##name, T)(slow + 8, slow + at, slow + 30, 3);     \
            CHECK(!memcmp(fast, slow, sizeof fast));                          \
        }                                                                     \
    }

#define T float
KERNELS(COMPARE)
#undef T
#define T double
KERNELS(COMPARE)
#undef T
#define T int
KERNELS(COMPARE)

int main(void) {
#define RUN(name, ...) compare_##name##_float(), compare_##name##_double(), compare_##name##_int();
    KERNELS(RUN)
}
