// An immediate may become a constant by inlining or unrolling, however large the function or the loop.
// targets: linux windows
// levels: -O2 -O3
#include "check.h"
#include <emmintrin.h>

static volatile unsigned sink;

#define BUSY sink += sink * 3; sink ^= sink >> 2; sink += 7; sink *= sink;

static __m128i moved(__m128i a, int bytes) {
    BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY BUSY
    return _mm_srli_si128(a, bytes);
}

static int lane(__m128i a, int index) { return _mm_cvtsi128_si32(moved(a, 4 * index)); }

OPAQUE static int weighted(__m128i a) {
    int sum = 0;
    for (int i = 0; i < 8; i++) {
        BUSY BUSY
        sum += i * _mm_extract_epi16(a, i);
    }
    return sum;
}

int main(void) {
    __m128i a = _mm_setr_epi32(10, 20, 30, 40);
    CHECK(lane(a, 1) == 20 && lane(a, 3) == 40 && _mm_cvtsi128_si32(moved(a, 8)) == 30);
    CHECK(weighted(a) == 2 * 20 + 4 * 30 + 6 * 40);
}
