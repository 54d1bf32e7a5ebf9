// Neon's loads and stores stay in order with C's, and touch only their own bytes.
// targets: aarch64
// levels: -O0 -O2
#include "check.h"
#include <arm_neon.h>
#include <sys/mman.h>
#include <unistd.h>

OPAQUE static int load_between_stores(int value) {
    uint8_t bytes[48] = { 0 };
    bytes[40] = value;
    uint8x16x3_t before = vld3q_u8(bytes);
    bytes[40] = 1;
    return before.val[1][13] * 10 + vld3q_u8(bytes).val[1][13];
}

OPAQUE static int store_in_a_loop(int count) {
    static uint8_t bytes[32];
    uint8x16x2_t pair = { 0 };
    int sum = 0;
    while (count--) {
        sum += bytes[31];
        pair.val[1] += 1;
        vst2q_u8(bytes, pair);
    }
    return sum;
}

OPAQUE static int load_that_never_runs(const uint8_t *bytes, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += bytes ? vld3_dup_u8(bytes).val[2][1] : i;
    return sum;
}

OPAQUE static float store_of_another_type(float *reals, uint16_t *halves) {
    reals[0] = 1;
    vst1q_u16(halves, vdupq_n_u16(0));
    return reals[0];
}

OPAQUE static void end_of_a_page(uint8_t *end) {
    vst1_u8(end - 8, vget_low_u8(vdupq_n_u8(2)));
    vst3_lane_u8(end - 3, (uint8x8x3_t){ { { 3 }, { 4 }, { 5 } } }, 0);
    CHECK(vaddvq_u16(vmovl_u8(vld1_u8(end - 8))) == 22 && (*(uint8x8_t *)(end - 8) + 1)[7] == 6);
    CHECK(vld1q_dup_u8(end - 1)[15] == 5 && vld2q_dup_u8(end - 2).val[0][9] == 4 && vld1_u8_x3(end - 24).val[2][5] == 3);
}

int main(void) {
    float reals[4];
    CHECK(load_between_stores(5) == 51 && store_in_a_loop(5) == 10 && load_that_never_runs(0, 5) == 10);
    CHECK(store_of_another_type(reals, (uint16_t *)reals) == 0);
    long page = sysconf(_SC_PAGESIZE);
    uint8_t *pages = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    end_of_a_page(pages + page);
}
