/* What the table leaves out of AVX, AVX2 and F16C. */

#ifndef __X86_AVX_H
#define __X86_AVX_H

#include <smmintrin.h>

__VECTOR_TYPES(256, 32)
__LANE_TYPES(32, 16, 8, 4)

#define _CMP_EQ_OQ 0
#define _CMP_LT_OS 1
#define _CMP_LE_OS 2
#define _CMP_UNORD_Q 3
#define _CMP_NEQ_UQ 4
#define _CMP_NLT_US 5
#define _CMP_NLE_US 6
#define _CMP_ORD_Q 7
#define _CMP_EQ_UQ 8
#define _CMP_NGE_US 9
#define _CMP_NGT_US 10
#define _CMP_FALSE_OQ 11
#define _CMP_NEQ_OQ 12
#define _CMP_GE_OS 13
#define _CMP_GT_OS 14
#define _CMP_TRUE_UQ 15
#define _CMP_EQ_OS 16
#define _CMP_LT_OQ 17
#define _CMP_LE_OQ 18
#define _CMP_UNORD_S 19
#define _CMP_NEQ_US 20
#define _CMP_NLT_UQ 21
#define _CMP_NLE_UQ 22
#define _CMP_ORD_S 23
#define _CMP_EQ_US 24
#define _CMP_NGE_UQ 25
#define _CMP_NGT_UQ 26
#define _CMP_FALSE_OS 27
#define _CMP_NEQ_OS 28
#define _CMP_GE_OQ 29
#define _CMP_GT_OQ 30
#define _CMP_TRUE_US 31

#define _mm_broadcastsi128_si256 _mm256_broadcastsi128_si256
#define _cvtss_sh(a, rounding) ((unsigned short)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(a), rounding)))

__INTRINSIC_FOR("f16c") float _cvtsh_ss(unsigned short __a) { return _mm_cvtph_ps(_mm_cvtsi32_si128(__a))[0]; }

#pragma GCC push_options
#pragma GCC target("avx")

#define __CLEAR_REGISTERS(instruction) __asm__ __volatile__(instruction : : : \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

__INTRINSIC void _mm256_zeroupper(void) { __CLEAR_REGISTERS("vzeroupper"); }
__INTRINSIC void _mm256_zeroall(void) { __CLEAR_REGISTERS("vzeroall"); }

#define __LANE_ACCESS(bits, V, Scalar) \
    __INTRINSIC Scalar _mm256_extract_epi##bits(__m256i __a, int __n) { return ((V)__a)[__n & (256 / bits - 1)]; } \
    __INTRINSIC __m256i _mm256_insert_epi##bits(__m256i __a, Scalar __value, int __n) { \
        V __lanes = (V)__a; \
        __lanes[__n & (256 / bits - 1)] = __value; \
        return (__m256i)__lanes; \
    }

__LANE_ACCESS(8, __v32qu, int)
__LANE_ACCESS(16, __v16hu, int)
__LANE_ACCESS(32, __v8si, int)
__LANE_ACCESS(64, __v4di, long long)

/* K ends the names of the types, and `narrow` and `wide` those of the operations. */
#define __HALF_ACCESS(K, Pointee, narrow, wide) \
    __INTRINSIC __m256##K _mm256_loadu2_m128##K(const Pointee *__high, const Pointee *__low) { \
        return _mm256_set_m128##K(_mm_loadu_##narrow(__high), _mm_loadu_##narrow(__low)); \
    } \
    __INTRINSIC void _mm256_storeu2_m128##K(Pointee *__high, Pointee *__low, __m256##K __a) { \
        _mm_storeu_##narrow(__low, _mm256_extractf128_##wide(__a, 0)); \
        _mm_storeu_##narrow(__high, _mm256_extractf128_##wide(__a, 1)); \
    }

__HALF_ACCESS(, float, ps, ps)
__HALF_ACCESS(d, double, pd, pd)
__HALF_ACCESS(i, __m128i_u, si128, si256)

#define __BROADCAST(K, P) __INTRINSIC __m256##K _mm256_broadcast_##P(const __m128##K *__p) { \
        __m128##K __a = *(const __m128##K##_u *)__p; \
        return _mm256_set_m128##K(__a, __a); \
    }

__BROADCAST(, ps)
__BROADCAST(d, pd)

#pragma GCC pop_options

#endif
