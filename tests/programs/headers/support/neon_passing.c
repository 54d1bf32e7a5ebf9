/* For each type, a function that picks one of its arguments, and one that passes arguments to such a function. There
   are too many for the registers, with scalars between them. */
#include <arm_neon.h>
#include <stdarg.h>

#define EACH_TYPE(X) \
    X(int8x8_t) X(uint64x1_t) X(float64x1_t) X(float16x4_t) X(float16x8_t) X(bfloat16x4_t) X(bfloat16x8_t) X(poly16x8_t) \
    X(uint8x8x2_t) X(int16x4x3_t) X(float32x2x4_t) X(uint8x16x2_t) X(float64x2x3_t) X(int32x4x4_t) X(float16x8x3_t) \
    X(float16_t) X(bfloat16_t) X(poly128_t) X(halves) X(mixed_lanes) X(mixed_sizes)

typedef struct { float16_t a, b, c; } halves;
typedef struct { int8x8_t a; float32x2_t b[2]; } mixed_lanes;
typedef struct { int8x8_t a[2]; int8x16_t b; } mixed_sizes;

#define PICKER(T, name) \
    T name(int which, T a, float x, T b, T c, double y, T d) { \
        return x != 1.5f || y != 2.5 ? a : which == 1 ? b : which == 2 ? c : which == 3 ? d : a; \
    }
#define CALLER(T, name) \
    void name(T (*pick)(int, T, float, T, T, double, T), const T *from, T *to) { \
        for (int i = 0; i < 4; i++) to[i] = pick(i, from[0], 1.5f, from[1], from[2], 2.5, from[3]); \
    }

#ifndef ONLY_MACROS
#define DEFINE(T) PICKER(T, their_pick_##T) CALLER(T, their_call_##T)
EACH_TYPE(DEFINE)

int16x4x3_t their_last(int count, ...) {
    va_list list;
    int16x4x3_t value;
    va_start(list, count);
    do value = va_arg(list, int16x4x3_t); while (--count);
    va_end(list);
    return value;
}
#endif
