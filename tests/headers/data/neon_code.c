/* Each comment has the instructions of the function below it. */

#include <arm_neon.h>

// ld4 add st4
void pixels(uint8_t *p, uint8x16_t step) {
    uint8x16x4_t all = vld4q_u8(p);
    all.val[2] = vaddq_u8(all.val[2], step);
    vst4q_u8(p, all);
}

// ld2 ld2 ld2 st2
void lanes(int16_t *a, const int16_t *b, const int16_t *c) {
    int16x4x2_t both = vld2_s16(a);
    vst2_s16(a, vld2_lane_s16(c, vld2_lane_s16(b, both, 1), 3));
}

// umlal umlal2
uint16x8_t halves(uint16x8_t sum, uint8x16_t a, uint8x16_t b) {
    uint16x8_t low = vmlal_u8(sum, vget_low_u8(a), vget_low_u8(b));
    return vmlal_u8(low, vget_high_u8(a), vget_high_u8(b));
}

// rshrn rshrn2
int16x8_t narrowed(int32x4_t a, int32x4_t b) { return vcombine_s16(vrshrn_n_s32(a, 3), vrshrn_n_s32(b, 3)); }

// zip2
int32x4_t highs(int32x4_t a, int32x4_t b) { return vcombine_s32(vget_high_s32(a), vget_high_s32(b)); }

// add
uint8x8_t seen_through(uint8x8_t a, uint8x8_t b) {
    uint8x16_t both = vcombine_u8(a, b);
    return vadd_u8(vget_low_u8(both), vget_high_u8(both));
}

// add mul eor
int16x4_t operators(int16x4_t a, int16x4_t b) { return (a + b) * a ^ b; }

// movi
uint32x4_t folded(void) { return vshlq_n_u32(vaddq_u32(vdupq_n_u32(2), vdupq_n_u32(3)), 1); }

// uabd add
uint8x8_t merged(uint8x8_t a, uint8x8_t b) { return vadd_u8(vabd_u8(a, b), vabd_u8(a, b)); }

// fcvt
float widened(float16_t a) { return a; }

// ext
uint32x4_t rotated(uint32x4_t a) { return __builtin_shufflevector(a, a, 1, 2, 3, 0); }

// zip1
uint16x8_t exchanged(uint16x8_t a, uint16x8_t b) { return __builtin_shufflevector(a, b, 8, 0, 9, 1, 10, 2, 11, 3); }
