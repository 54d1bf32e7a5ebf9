// Neon's types are GNU vectors, and its halves follow Arm's rules.
// targets: aarch64
// levels: -O0 -O1 -O2
// flags: -lm
// stdout: 1.5
#include "check.h"

// As <math.h> has them from glibc 2.38 on.
__attribute__((__aarch64_vector_pcs__)) __Float32x4_t four_cosines(__Float32x4_t);
__SVFloat64_t many_cosines(__SVFloat64_t, __SVBool_t);

#include <arm_neon.h>
#include <fenv.h>
#include <stdio.h>

#define HAS_TYPE(value, T) _Generic(value, T: 1, default: 0)

static const int16x4_t table[] = { { 1, -2, 300, -400 }, { 7 } };
static volatile int16x4_t unknown = { 3, 1, 2, 5 };
static volatile float32x2_t reals = { 6, 2 };

// Each operator gives in each lane what it gives for scalars.
#define CHECK_OPERATOR(T, lane_type, op, sign) do { \
    T a = (T)table[0], b = (T)unknown, result = (T)(a op b), with_scalar = (T)(a op 2); \
    for (unsigned i = 0; i < sizeof a / sizeof a[0]; i++) { \
        CHECK(result[i] == (lane_type)(sign(a[i] op b[i]))); \
        CHECK(with_scalar[i] == (lane_type)(sign(a[i] op 2))); \
    } \
} while (0)
#define CHECK_OPERATORS(T, lane_type) \
    CHECK_OPERATOR(T, lane_type, +, +); CHECK_OPERATOR(T, lane_type, -, +); CHECK_OPERATOR(T, lane_type, ^, +); \
    CHECK_OPERATOR(T, lane_type, &, +); CHECK_OPERATOR(T, lane_type, <, -); CHECK_OPERATOR(T, lane_type, !=, -)

static void operators(void) {
    CHECK_OPERATORS(uint8x8_t, uint8_t);
    CHECK_OPERATORS(int16x4_t, int16_t);
    CHECK_OPERATORS(uint32x2_t, uint32_t);
    CHECK_OPERATORS(int64x1_t, int64_t);
    CHECK_OPERATOR(int16x4_t, int16_t, *, +);
    CHECK_OPERATOR(int16x4_t, int16_t, /, +);
    CHECK_OPERATOR(int16x4_t, int16_t, >>, +);
    CHECK_OPERATOR(uint16x4_t, uint16_t, <<, +);

    int16x4_t v = -~unknown;
    v[2] = 9;
    v += 1;
    CHECK(vget_lane_s16(v, 0) == 5 && vaddv_s16(v) == 25 && (uint64_t)v == 0x0007000a00030005);
    uint16x4_t mask = (v > 4) & ~(v > 8);
    CHECK(vget_lane_u64(vreinterpret_u64_u16(mask), 0) == 0xffff00000000ffff);

    // The lanes that a short vector lacks raise nothing.
    feclearexcept(FE_ALL_EXCEPT);
    reals = reals / reals + vdiv_f32(reals, vdup_n_f32(2));
    CHECK(!fetestexcept(FE_ALL_EXCEPT) && reals[0] == 4 && reals[1] == 2);
}

static void halves(void) {
    volatile float16_t one = 1, tiny = 0x1p-12;
    CHECK(sizeof one == 2 && HAS_TYPE(one + one, float) && HAS_TYPE(-one, float) && !HAS_TYPE(one, _Float16));
    CHECK(one + tiny > one && (float16_t)(one + tiny) == one);
    volatile double above_a_tie = 1 + 0x1p-11 + 0x1p-40;
    CHECK((float16_t)above_a_tie == 1 + 0x1p-10);
    one += 0.5;
    printf("%g\n", one);

    float16x8_t many = { 1, 2, 3, 4, 5, one };
    many = many + many;
    CHECK(many[5] == 3 && vaddvq_f32(vcvt_high_f32_f16(many)) == 13);
}

__attribute__((target("arch=armv8.2-a+bf16"))) static void brain_floats(int first) {
    bfloat16_t a = vcvth_bf16_f32(3.0f), b = vcvth_bf16_f32(1e30f);
    bfloat16x4_t all = { a, b, first ? a : b };
    CHECK(vcvtah_f32_bf16(all[2]) == 3 && vcvt_f32_bf16(all)[1] > 9e29f);
}

int main(void) {
    CHECK(sizeof(uint8x8x3_t) == 24 && _Alignof(uint8x8x3_t) == 8 && _Alignof(struct float32x4x2_t) == 16);
    CHECK(vaddv_s16(table[1]) == 7);
    operators();
    halves();
    brain_floats(unknown[0]);
}
