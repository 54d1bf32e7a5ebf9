/* SSE3 */

#ifndef _PMMINTRIN_H_INCLUDED
#define _PMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

#pragma GCC push_options
#pragma GCC target("sse3")

#define _MM_DENORMALS_ZERO_OFF 0x0000
#define _MM_DENORMALS_ZERO_ON 0x0040
#define _MM_DENORMALS_ZERO_MASK 0x0040
#define _MM_GET_DENORMALS_ZERO_MODE() (_mm_getcsr() & _MM_DENORMALS_ZERO_MASK)
#define _MM_SET_DENORMALS_ZERO_MODE(value) __SET_CSR_FIELD(_MM_DENORMALS_ZERO_MASK, value)

#define __HORIZONTAL(name, operator) \
    __INTRINSIC __m128 _mm_##name##_ps(__m128 __a, __m128 __b) { \
        return _mm_shuffle_ps(__a, __b, 0x88) operator _mm_shuffle_ps(__a, __b, 0xdd); \
    } \
    __INTRINSIC __m128d _mm_##name##_pd(__m128d __a, __m128d __b) { \
        return _mm_unpacklo_pd(__a, __b) operator _mm_unpackhi_pd(__a, __b); \
    }

__HORIZONTAL(hadd, +)
__HORIZONTAL(hsub, -)

__INTRINSIC __BINARY_ASM(_mm_addsub_ps, __m128, "addsubps")
__INTRINSIC __BINARY_ASM(_mm_addsub_pd, __m128d, "addsubpd")
__INTRINSIC __m128 _mm_movehdup_ps(__m128 __a) { return _mm_shuffle_ps(__a, __a, 0xf5); }
__INTRINSIC __m128 _mm_moveldup_ps(__m128 __a) { return _mm_shuffle_ps(__a, __a, 0xa0); }
__INTRINSIC __m128d _mm_movedup_pd(__m128d __a) { return _mm_unpacklo_pd(__a, __a); }
__INTRINSIC __m128d _mm_loaddup_pd(const double *__p) { return _mm_load1_pd(__p); }
__INTRINSIC __m128i _mm_lddqu_si128(const __m128i *__p) { return _mm_loadu_si128(__p); }

#pragma GCC pop_options

#endif
