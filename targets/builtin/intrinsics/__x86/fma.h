/* Fused multiplication and addition, and half-precision conversions. */

#ifndef __X86_FMA_H
#define __X86_FMA_H

#include <__x86/avx.h>

#pragma GCC push_options
#pragma GCC target("avx")

/* Without the fma feature Cranelift calls the C library, so these serve AVX-512's functions too. */
#define __FUSED(K, P, S, name, product_sign, addend_sign) \
    __INTRINSIC __m128##K _mm_##name##_##P(__m128##K __a, __m128##K __b, __m128##K __c) { \
        return __SIMD(__m128##K, "fma", product_sign __a, __b, addend_sign __c); \
    } \
    __INTRINSIC __m128##K _mm_##name##_##S(__m128##K __a, __m128##K __b, __m128##K __c) { \
        return _mm_move_##S(__a, _mm_##name##_##P(__LOWEST(S, __a), __LOWEST(S, __b), __LOWEST(S, __c))); \
    } \
    __WIDEN3(256, K, name##_##P)

/* `subtracted` has a bit for each lane in which the addend is negated. */
#define __ALTERNATING(K, P, name, subtracted) \
    __INTRINSIC __m128##K _mm_##name##_##P(__m128##K __a, __m128##K __b, __m128##K __c) { \
        return _mm_fmadd_##P(__a, __b, _mm_blend_##P(__c, -__c, subtracted)); \
    } \
    __WIDEN3(256, K, name##_##P)

#define __ALL_FUSED(K, P, S) \
    __FUSED(K, P, S, fmadd, +, +) __FUSED(K, P, S, fmsub, +, -) \
    __FUSED(K, P, S, fnmadd, -, +) __FUSED(K, P, S, fnmsub, -, -) \
    __ALTERNATING(K, P, fmaddsub, 5) __ALTERNATING(K, P, fmsubadd, 10)

__ALL_FUSED(, ps, ss)
__ALL_FUSED(d, pd, sd)

__INTRINSIC __UNARY_ASM(_mm_cvtph_ps, __m128, __m128i, "vcvtph2ps")
__WIDEN_AS(256, , cvtph_ps, cvtph_ps, (__m128i __a), (__a), (_mm_unpackhi_epi64(__a, __a)))
__INTRINSIC float _cvtsh_ss(unsigned short __a) { return _mm_cvtph_ps(_mm_cvtsi32_si128(__a))[0]; }

#define _mm_cvtps_ph(a, n) ((__m128i)__IMMEDIATE_ASM(__m128, "vcvtps2ph", _mm_setzero_ps(), a, n))
#define _cvtss_sh(a, n) ((unsigned short)_mm_cvtps_ph(_mm_set_ss(a), n)[0])
#define _mm256_cvtps_ph(a, n) __extension__({ \
        __m256 __a256 = (a); \
        _mm_unpacklo_epi64(_mm_cvtps_ph(__low256(__a256), n), _mm_cvtps_ph(__high256(__a256), n)); \
    })

#pragma GCC pop_options

#endif
