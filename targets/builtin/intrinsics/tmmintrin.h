/* SSSE3 on 64-bit vectors. */

#ifndef _TMMINTRIN_H_INCLUDED
#define _TMMINTRIN_H_INCLUDED

#include <pmmintrin.h>

#pragma GCC push_options
#pragma GCC target("ssse3")

__MMX(mulhrs, pi16)
__MMX(maddubs, pi16)

__INTRINSIC __m64 _mm_shuffle_pi8(__m64 __a, __m64 __b) {
    return __NARROW64(_mm_shuffle_epi8(_mm_set1_epi64(__a), __WIDE64(__b)));
}

#define __SIGNS(bits) \
    __INTRINSIC __m64 _mm_abs_pi##bits(__m64 __a) { return __NARROW64(_mm_abs_epi##bits(__WIDE64(__a))); } \
    __MMX(sign, pi##bits)

__SIGNS(8) __SIGNS(16) __SIGNS(32)

#define __PAIRWISE(name, bits) __INTRINSIC __MMX_JOINED(h##name##_pi##bits, h##name##_epi##bits)

__PAIRWISE(add, 16) __PAIRWISE(add, 32) __PAIRWISE(adds, 16)
__PAIRWISE(sub, 16) __PAIRWISE(sub, 32) __PAIRWISE(subs, 16)

#define _mm_alignr_pi8(high, low, bytes) \
    __NARROW64(_mm_alignr_epi8(_mm_setzero_si128(), _mm_set_epi64(high, low), bytes))

#pragma GCC pop_options

#endif
