/* AVX-512's arithmetic, at every width and with masks: F, BW, DQ, CD, VNNI, IFMA, VBMI2's shifts and the bit counts. */

#ifndef __X86_AVX512_ARITHMETIC_H
#define __X86_AVX512_ARITHMETIC_H

#include <__x86/avx512_masks.h>
#include <__x86/fma.h>

#pragma GCC push_options
#pragma GCC target("avx2")

#define __UNARY512(B, name) __WIDEN1(512, i, name) __EVERY_WIDTH(__MASKED1, B, name)
#define __BINARY512(B, name) __WIDEN2(512, i, name) __EVERY_WIDTH(__MASKED2, B, name)
#define __SHIFT512(B, name) \
    __WIDEN_BY(512, i, name##i_epi##B, int) __EVERY_WIDTH(__MASKED_BY, B, name##i_epi##B, int) \
    __WIDEN_BY(512, i, name##_epi##B, __m128i) __EVERY_WIDTH(__MASKED_BY, B, name##_epi##B, __m128i)

__AVX2_UNARY(__UNARY512)
__AVX2_BINARY(__BINARY512)
__AVX2_SHIFTS(__SHIFT512)
__WIDEN2(512, i, sad_epu8)
__WIDEN_BY(512, i, bslli_epi128, int)
__WIDEN_BY(512, i, bsrli_epi128, int)

/* Operations that are new at 128 bits too. `value` sees the operands as __x, __y and __z, of type V. */
#define __NEW1(B, name, V, value) __INTRINSIC __UNARY(_mm_##name, V, value) __UNARY256(B, name) __UNARY512(B, name)
#define __NEW2(B, name, V, value) __WIDE __BINARY(_mm_##name, V, value) __BINARY256(B, name) __BINARY512(B, name)
#define __NEW3(B, name, V, value) \
    __WIDE __m128i _mm_##name(__m128i __a, __m128i __b, __m128i __c) { \
        V __x = (V)__a, __y = (V)__b, __z = (V)__c; \
        return (__m128i)(value); \
    } \
    __WIDEN3(256, i, name) __WIDEN3(512, i, name) __EVERY_WIDTH(__MASKED3, B, name)
#define __NEW_BY_LANE(B, name, value) \
    __INTRINSIC __m128i _mm_##name(__m128i __a) __BY_LANE(__m128i, __epu128_##B, value(((__epu128_##B)__a)[__i])) \
    __UNARY256(B, name) __UNARY512(B, name)

__ARITHMETIC_SHIFT(64, __v2di)
__SHIFT256(64, sra)
__SHIFT512(64, sra)
__NEW1(64, abs_epi64, __v2di, __SIMD(__v2di, "iabs", __x))
__NEW2(64, min_epi64, __v2di, __SELECT(__m128i, __x < __y, __x, __y))
__NEW2(64, min_epu64, __v2du, __SELECT(__m128i, __x < __y, __x, __y))
__NEW2(64, max_epi64, __v2di, __SELECT(__m128i, __x > __y, __x, __y))
__NEW2(64, max_epu64, __v2du, __SELECT(__m128i, __x > __y, __x, __y))
__NEW2(64, mullo_epi64, __v2du, __x * __y)
#define _mm512_mullox_epi64 _mm512_mullo_epi64
__NEW_BY_LANE(8, popcnt_epi8, __builtin_popcount)
__NEW_BY_LANE(16, popcnt_epi16, __builtin_popcount)
__NEW_BY_LANE(32, popcnt_epi32, __builtin_popcount)
__NEW_BY_LANE(64, popcnt_epi64, __builtin_popcountll)
__NEW_BY_LANE(32, lzcnt_epi32, _lzcnt_u32)
__NEW_BY_LANE(64, lzcnt_epi64, _lzcnt_u64)

#define __LOGIC(name, value) \
    __NEW2(32, name##_epi32, __m128i, value) __NEW2(64, name##_epi64, __m128i, value) \
    __WIDEN2_AS(512, i, name##_si512, name##_si256)

__LOGIC(and, __x & __y)
__LOGIC(andnot, ~__x & __y)
__LOGIC(or, __x | __y)
__LOGIC(xor, __x ^ __y)

/* Bit 4a + 2b + c of the table is the result for those operand bits. */
__INTRINSIC __m128i __binary_logic(__m128i __b, __m128i __c, int __table) {
    __m128i __zero = { 0 }, __if_b = __table & 8 ? __c : __zero, __unless_b = __table & 2 ? __c : __zero;
    if (__table & 4) __if_b |= ~__c;
    if (__table & 1) __unless_b |= ~__c;
    return (__b & __if_b) | (~__b & __unless_b);
}

#define __TERNARY_LOGIC(B) \
    __INTRINSIC __m128i _mm_ternarylogic_epi##B(__m128i __a, __m128i __b, __m128i __c, int __n) { \
        if ((__n & 255) == 0x96) return __a ^ __b ^ __c; \
        return (__a & __binary_logic(__b, __c, __n >> 4)) | (~__a & __binary_logic(__b, __c, __n)); \
    } \
    __WIDE_TERNARY_LOGIC(256, ternarylogic_epi##B) __WIDE_TERNARY_LOGIC(512, ternarylogic_epi##B) \
    __EVERY_WIDTH(__MASKED_TERNARY_LOGIC, B, ternarylogic_epi##B)
#define __WIDE_TERNARY_LOGIC(W, name) \
    __WIDEN_AS(W, i, name, name, (__m##W##i __a, __m##W##i __b, __m##W##i __c, int __n), \
    (__low##W##i(__a), __low##W##i(__b), __low##W##i(__c), __n), (__high##W##i(__a), __high##W##i(__b), \
        __high##W##i(__c), __n))
#define __MASKED_TERNARY_LOGIC(W, B, name) \
    __WIDE __m##W##i __AT##W(mask_##name)(__m##W##i __a, __mask##W##_##B __k, __m##W##i __b, __m##W##i __c, int __n) { \
        return __AT##W(mask_mov_epi##B)(__a, __k, __AT##W(name)(__a, __b, __c, __n)); \
    } \
    __ZERO_MASKED_AS(W, i, B, epi##B, name, (__m##W##i __a, __m##W##i __b, __m##W##i __c, int __n), (__a, __b, __c, \
        __n))

__TERNARY_LOGIC(32)
__TERNARY_LOGIC(64)

/* The high lane of `high` and `low` joined and shifted left, and the low one of them shifted right. */
#define __FUNNEL_LEFT(B, high, low, n) (high << (n & (B - 1)) | low >> 1 >> (~n & (B - 1)))
#define __FUNNEL_RIGHT(B, high, low, n) (low >> (n & (B - 1)) | high << 1 << (~n & (B - 1)))

#define __ROTATION(B, name, funnel) \
    __NEW2(B, name##v_epi##B, __epu128_##B, funnel(B, __x, __x, __y)) \
    __INTRINSIC __m128i _mm_##name##_epi##B(__m128i __a, int __n) { \
        return (__m128i)funnel(B, (__epu128_##B)__a, (__epu128_##B)__a, __n); \
    } \
    __WIDEN_BY(256, i, name##_epi##B, int) __WIDEN_BY(512, i, name##_epi##B, int) \
    __EVERY_WIDTH(__MASKED_BY, B, name##_epi##B, int)

__ROTATION(32, rol, __FUNNEL_LEFT)
__ROTATION(64, rol, __FUNNEL_LEFT)
__ROTATION(32, ror, __FUNNEL_RIGHT)
__ROTATION(64, ror, __FUNNEL_RIGHT)

#define __FUNNELS_BY_NUMBER(W, B) \
    __INTRINSIC __m##W##i __AT##W(shldi_epi##B)(__m##W##i __a, __m##W##i __b, int __n) { \
        return (__m##W##i)__FUNNEL_LEFT(B, (__epu##W##_##B)__a, (__epu##W##_##B)__b, __n); \
    } \
    __INTRINSIC __m##W##i __AT##W(shrdi_epi##B)(__m##W##i __a, __m##W##i __b, int __n) { \
        return (__m##W##i)__FUNNEL_RIGHT(B, (__epu##W##_##B)__b, (__epu##W##_##B)__a, __n); \
    }
#define __FUNNELS(B) \
    __NEW3(B, shldv_epi##B, __epu128_##B, __FUNNEL_LEFT(B, __x, __y, __z)) \
    __NEW3(B, shrdv_epi##B, __epu128_##B, __FUNNEL_RIGHT(B, __y, __x, __z)) \
    __EVERY_WIDTH(__FUNNELS_BY_NUMBER, B)

__FUNNELS(16)
__FUNNELS(32)
__FUNNELS(64)

/* For each 32 bits, the sum of the four products of an unsigned and a signed byte. */
__INTRINSIC __m128i __byte_dot_products(__m128i __a, __m128i __b) {
    __m128i __even = _mm_madd_epi16(__a & _mm_set1_epi16(255), _mm_srai_epi16(_mm_slli_epi16(__b, 8), 8));
    return _mm_add_epi32(__even, _mm_madd_epi16(_mm_srli_epi16(__a, 8), _mm_srai_epi16(__b, 8)));
}

#define __CLAMPED(value, least, most) ((value) < (least) ? (least) : (value) > (most) ? (most) : (value))

/* A sum of products is the least int only where it has wrapped from one above the greatest. */
__INTRINSIC int __add_saturating(int __a, int __products) {
    long long __sum = __a + (__products == -__INT_MAX__ - 1 ? __INT_MAX__ + 1LL : __products);
    return __CLAMPED(__sum, -__INT_MAX__ - 1, __INT_MAX__);
}
__INTRINSIC __m128i __accumulate_saturating(__m128i __a, __m128i __b)
    __BY_LANE(__m128i, __v4si, __add_saturating(((__v4si)__a)[__i], ((__v4si)__b)[__i]))

#define __DOT_PRODUCT(name, value) \
    __NEW3(32, name##_epi32, __m128i, value) \
    __WIDE __m128i _mm_##name##_avx_epi32(__m128i __a, __m128i __b, __m128i __c) { \
        return _mm_##name##_epi32(__a, __b, __c); \
    } \
    __WIDEN3(256, i, name##_avx_epi32)

__DOT_PRODUCT(dpbusd, _mm_add_epi32(__x, __byte_dot_products(__y, __z)))
__DOT_PRODUCT(dpbusds, __accumulate_saturating(__x, __byte_dot_products(__y, __z)))
__DOT_PRODUCT(dpwssd, _mm_add_epi32(__x, _mm_madd_epi16(__y, __z)))
__DOT_PRODUCT(dpwssds, __accumulate_saturating(__x, _mm_madd_epi16(__y, __z)))

#define __LOW52 0xfffffffffffffULL
__INTRINSIC __v2du __product52(__v2du __a, __v2du __b, int __shift)
    __BY_LANE(__v2du, __v2du, (unsigned __int128)(__a[__i] & __LOW52) * (__b[__i] & __LOW52) >> __shift & __LOW52)

__NEW3(64, madd52lo_epu64, __v2du, __x + __product52(__y, __z, 0))
__NEW3(64, madd52hi_epu64, __v2du, __x + __product52(__y, __z, 52))

#define __MASKED_FLOAT1(W, K, B, P, name) __MASKED_AS(W, K, B, P, name, (__m##W##K __a), (__a))
#define __MASKED_FLOAT2(W, K, B, P, name) __MASKED_AS(W, K, B, P, name, (__m##W##K __a, __m##W##K __b), (__a, __b))
#define __MASKED_FLOAT3(W, K, B, P, name) __MASKED_IN_PLACE(W, K, B, P, name, __m##W##K, __m##W##K)
#define __FLOAT512(operands, K, B, P, name) \
    __WIDEN##operands(512, K, name##_##P) __EVERY_WIDTH(__MASKED_FLOAT##operands, K, B, P, name##_##P)

#define __FLOATS512(...) \
    __FLOAT512(2, __VA_ARGS__, add) __FLOAT512(2, __VA_ARGS__, sub) __FLOAT512(2, __VA_ARGS__, mul) \
    __FLOAT512(2, __VA_ARGS__, div) __FLOAT512(2, __VA_ARGS__, min) __FLOAT512(2, __VA_ARGS__, max) \
    __FLOAT512(2, __VA_ARGS__, and) __FLOAT512(2, __VA_ARGS__, andnot) __FLOAT512(2, __VA_ARGS__, or) \
    __FLOAT512(2, __VA_ARGS__, xor) __FLOAT512(2, __VA_ARGS__, unpacklo) __FLOAT512(2, __VA_ARGS__, unpackhi) \
    __FLOAT512(3, __VA_ARGS__, fmadd) __FLOAT512(3, __VA_ARGS__, fmsub) __FLOAT512(3, __VA_ARGS__, fnmadd) \
    __FLOAT512(3, __VA_ARGS__, fnmsub) __FLOAT512(3, __VA_ARGS__, fmaddsub) __FLOAT512(3, __VA_ARGS__, fmsubadd) \
    __FLOAT512(1, __VA_ARGS__, sqrt)

__FLOATS512(, 32, ps)
__FLOATS512(d, 64, pd)
__WIDEN1(512, , floor_ps) __WIDEN1(512, , ceil_ps) __WIDEN1(512, d, floor_pd) __WIDEN1(512, d, ceil_pd)
__INTRINSIC __m512 _mm512_abs_ps(__m512 __a) { return (__m512)((__v16si)__a & __INT_MAX__); }
__INTRINSIC __m512d _mm512_abs_pd(__m512d __a) { return (__m512d)((__v8di)__a & __LONG_LONG_MAX__); }

__WIDEN_CONVERSION(512, , i, cvtepi32_ps)
__WIDEN_CONVERSION(512, i, , cvtps_epi32)
__WIDEN_CONVERSION(512, i, , cvttps_epi32)
__WIDEN_AS(512, d, cvtps_pd, cvtps_pd, (__m256 __a), (__low256(__a)), (__high256(__a)))
__WIDEN_AS(512, d, cvtepi32_pd, cvtepi32_pd, (__m256i __a), (__low256i(__a)), (__high256i(__a)))
__WIDEN_AS(512, , cvtph_ps, cvtph_ps, (__m256i __a), (__low256i(__a)), (__high256i(__a)))
__INTRINSIC __m256 _mm512_cvtpd_ps(__m512d __a) { return __builtin_convertvector(__a, __m256); }
__INTRINSIC __m512 _mm512_cvtepu32_ps(__m512i __a) { return __builtin_convertvector((__v16su)__a, __m512); }
__INTRINSIC __m512d _mm512_cvtepi64_pd(__m512i __a) { return __builtin_convertvector(__a, __m512d); }

/* Halves are combined until one lane is left, in GCC's order. */
#define __REDUCTION(K, B, name, Lane, V) __WIDE Lane _mm512_reduce_##name(__m512##K __a) { \
        __m256##K __half = _mm256_##name(__high512##K(__a), __low512##K(__a)); \
        __m128##K __r = _mm_##name(__high256##K(__half), __low256##K(__half)); \
        __r = _mm_##name(__r, (__m128##K)_mm_shuffle_epi32(__r, 0x4e)); \
        return ((V)(B == 64 ? __r : _mm_##name(__r, (__m128##K)_mm_shuffle_epi32(__r, 0xb1))))[0]; \
    }
#define __INTEGER_REDUCTIONS(B, Lane) \
    __REDUCTION(i, B, add_epi##B, Lane, __epi128_##B) \
    __REDUCTION(i, B, and_epi##B, Lane, __epi128_##B) __REDUCTION(i, B, or_epi##B, Lane, __epi128_##B) \
    __REDUCTION(i, B, min_epi##B, Lane, __epi128_##B) __REDUCTION(i, B, min_epu##B, unsigned Lane, __epu128_##B) \
    __REDUCTION(i, B, max_epi##B, Lane, __epi128_##B) __REDUCTION(i, B, max_epu##B, unsigned Lane, __epu128_##B)
#define __FLOAT_REDUCTIONS(K, B, P, Lane) \
    __REDUCTION(K, B, add_##P, Lane, __m128##K) __REDUCTION(K, B, mul_##P, Lane, __m128##K) \
    __REDUCTION(K, B, min_##P, Lane, __m128##K) __REDUCTION(K, B, max_##P, Lane, __m128##K)

__INTEGER_REDUCTIONS(32, int)
__INTEGER_REDUCTIONS(64, long long)
__FLOAT_REDUCTIONS(, 32, ps, float)
__FLOAT_REDUCTIONS(d, 64, pd, double)

#pragma GCC pop_options

#endif
