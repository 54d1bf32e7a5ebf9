// An immediate may become a constant only through inlining or unrolling.
// targets: aarch64
// levels: -O2 -O3
#include "check.h"
#include <arm_neon.h>

static volatile uint8x8_t bytes = { 1, 2, 3, 4, 5, 6, 7, 255 };

static uint16x8_t widen(uint8x8_t a, int count) { return vshll_n_u8(a, count); }
static uint32x4_t rotate(uint32x4_t a, int count) { return vsriq_n_u32(vshlq_n_u32(a, 32 - count), a, count); }

int main(void) {
    CHECK(widen(bytes, 8)[7] == 0xff00 && widen(bytes, 3)[1] == 16 && widen(bytes, 0)[7] == 255);
    uint32x4_t words = vdupq_n_u32(bytes[2]);
    CHECK(rotate(words, 1)[3] == 0x80000001 && rotate(words, 31)[0] == 6);
    unsigned sum = 0;
    for (int lane = 0; lane < 8; lane++) sum = sum * 2 + vget_lane_u8(bytes, lane);
    CHECK(sum == 749);
}
