/* SSSE3 */

#ifndef _TMMINTRIN_H_INCLUDED
#define _TMMINTRIN_H_INCLUDED

#include <pmmintrin.h>

#pragma GCC push_options
#pragma GCC target("ssse3")

__INTRINSIC __BINARY_SIMD(_mm_shuffle_epi8, __v16qi, "x86_pshufb")
__INTRINSIC __BINARY_SIMD(_mm_mulhrs_epi16, __v8hi, "x86_pmulhrsw")
/* The instruction takes its signed operand first. */
__INTRINSIC __BINARY(_mm_maddubs_epi16, __v16qi, __SIMD(__v8hi, "x86_pmaddubsw", __y, __x))
__INTRINSIC __MMX_AS(mulhrs_pi16, mulhrs_epi16)
__INTRINSIC __MMX_AS(maddubs_pi16, maddubs_epi16)
__INTRINSIC __m64 _mm_shuffle_pi8(__m64 __a, __m64 __b) {
    return __NARROW64(_mm_shuffle_epi8(_mm_set1_epi64(__a), __WIDE64(__b)));
}

#define __SIGNS(bits, Signed, Unsigned) \
    __INTRINSIC __UNARY(_mm_abs_epi##bits, Signed, __SIMD(Signed, "iabs", __x)) \
    __INTRINSIC __BINARY(_mm_sign_epi##bits, Signed, (__x & (__y > 0)) | ((Signed)-(Unsigned)__x & (__y < 0))) \
    __INTRINSIC __m64 _mm_abs_pi##bits(__m64 __a) { return __NARROW64(_mm_abs_epi##bits(__WIDE64(__a))); } \
    __MMX(sign, pi##bits)

__SIGNS(8, __v16qs, __v16qu)
__SIGNS(16, __v8hi, __v8hu)
__SIGNS(32, __v4si, __v4su)

#define __EVERY_OTHER16(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#define __EVERY_OTHER32(n) n, n + 2, n + 4, n + 6
#define __PAIRWISE(name, bits, V) \
    __INTRINSIC __m128i _mm_h##name##_epi##bits(__m128i __a, __m128i __b) { \
        return _mm_##name##_epi##bits(__SHUFFLE2(__m128i, V, __a, __b, __EVERY_OTHER##bits(0)), \
                                      __SHUFFLE2(__m128i, V, __a, __b, __EVERY_OTHER##bits(1))); \
    } \
    __INTRINSIC __MMX_JOINED(h##name##_pi##bits, h##name##_epi##bits)

__PAIRWISE(add, 16, __v8hi)
__PAIRWISE(add, 32, __v4si)
__PAIRWISE(adds, 16, __v8hi)
__PAIRWISE(sub, 16, __v8hi)
__PAIRWISE(sub, 32, __v4si)
__PAIRWISE(subs, 16, __v8hi)

#define __RUN4(n) n, n + 1, n + 2, n + 3
#define __RUN16(n) __RUN4(n), __RUN4(n + 4), __RUN4(n + 8), __RUN4(n + 12)
#define _mm_alignr_epi8(high, low, n) __extension__({ \
        __m128i __alignr_high = (high), __alignr_low = (low); \
        (n) < 16 ? __SHUFFLE2(__m128i, __v16qi, __alignr_low, __alignr_high, __RUN16(((n) & 15))) \
                 : _mm_bsrli_si128(__alignr_high, (n) - 16); \
    })

__INTRINSIC __m64 _mm_alignr_pi8(__m64 __high, __m64 __low, int __bytes) {
    return __NARROW64(_mm_bsrli_si128(_mm_set_epi64(__high, __low), __bytes));
}

#pragma GCC pop_options

#endif
