/* AVX-512's masks: their own operations, the comparisons that make them, and the macros that apply them.

   B is the width of a lane in bits. */

#ifndef __X86_AVX512_MASKS_H
#define __X86_AVX512_MASKS_H

#include <__x86/avx2.h>

#pragma GCC push_options
#pragma GCC target("avx512f")

typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;

#define __MASK_OPERATIONS(bits, T, Integer, integer) \
    __INTRINSIC T _cvt##integer##_mask##bits(Integer __a) { return __a; } \
    __INTRINSIC Integer _cvtmask##bits##_##integer(T __a) { return __a; } \
    __INTRINSIC T _knot_mask##bits(T __a) { return ~__a; } \
    __INTRINSIC T _kand_mask##bits(T __a, T __b) { return __a & __b; } \
    __INTRINSIC T _kandn_mask##bits(T __a, T __b) { return ~__a & __b; } \
    __INTRINSIC T _kor_mask##bits(T __a, T __b) { return __a | __b; } \
    __INTRINSIC T _kxor_mask##bits(T __a, T __b) { return __a ^ __b; } \
    __INTRINSIC T _kxnor_mask##bits(T __a, T __b) { return ~(__a ^ __b); } \
    __INTRINSIC T _kadd_mask##bits(T __a, T __b) { return __a + __b; } \
    __INTRINSIC T _kshiftli_mask##bits(T __a, int __n) { \
        return (__n & 255) < bits ? (Integer)__a << (__n & 255) : 0; \
    } \
    __INTRINSIC T _kshiftri_mask##bits(T __a, int __n) { return (__n & 255) < bits ? __a >> (__n & 255) : 0; } \
    __INTRINSIC unsigned char _kortestz_mask##bits##_u8(T __a, T __b) { return !(__a | __b); } \
    __INTRINSIC unsigned char _kortestc_mask##bits##_u8(T __a, T __b) { return !(T)~(__a | __b); } \
    __INTRINSIC unsigned char _ktestz_mask##bits##_u8(T __a, T __b) { return !(__a & __b); } \
    __INTRINSIC unsigned char _ktestc_mask##bits##_u8(T __a, T __b) { return !(~__a & __b); }

__MASK_OPERATIONS(8, __mmask8, unsigned, u32)
__MASK_OPERATIONS(16, __mmask16, unsigned, u32)
__MASK_OPERATIONS(32, __mmask32, unsigned, u32)
__MASK_OPERATIONS(64, __mmask64, unsigned long long, u64)

#define _mm512_knot _knot_mask16
#define _mm512_kand _kand_mask16
#define _mm512_kandn _kandn_mask16
#define _mm512_kor _kor_mask16
#define _mm512_kxor _kxor_mask16
#define _mm512_kxnor _kxnor_mask16
#define _mm512_kortestz _kortestz_mask16_u8
#define _mm512_kortestc _kortestc_mask16_u8
#define _mm512_int2mask _cvtu32_mask16
#define _mm512_mask2int _cvtmask16_u32
__INTRINSIC __mmask16 _mm512_kunpackb(__mmask16 __a, __mmask16 __b) { return __a << 8 | (__b & 0xff); }
__INTRINSIC __mmask32 _mm512_kunpackw(__mmask32 __a, __mmask32 __b) { return __a << 16 | (__b & 0xffff); }
__INTRINSIC __mmask64 _mm512_kunpackd(__mmask64 __a, __mmask64 __b) { return __a << 32 | (__b & 0xffffffff); }

/* For each width of vector and of lane: the types of its mask and of its signed and unsigned lanes. */
#define __SHAPE(W, B, mask, Lane) \
    typedef __mmask##mask __mask##W##_##B; \
    typedef signed Lane __epi##W##_##B __VECTOR(W / 8); \
    typedef unsigned Lane __epu##W##_##B __VECTOR(W / 8);

__SHAPE(128, 8, 16, char) __SHAPE(128, 16, 8, short) __SHAPE(128, 32, 8, int) __SHAPE(128, 64, 8, long long)
__SHAPE(256, 8, 32, char) __SHAPE(256, 16, 16, short) __SHAPE(256, 32, 8, int) __SHAPE(256, 64, 8, long long)
__SHAPE(512, 8, 64, char) __SHAPE(512, 16, 32, short) __SHAPE(512, 32, 16, int) __SHAPE(512, 64, 8, long long)

#define __EVERY_WIDTH(X, ...) X(128, __VA_ARGS__) X(256, __VA_ARGS__) X(512, __VA_ARGS__)
#define __EVERY_SHAPE(X) __EVERY_WIDTH(X, 8) __EVERY_WIDTH(X, 16) __EVERY_WIDTH(X, 32) __EVERY_WIDTH(X, 64)

/* From a mask to lanes of all ones, and from the lanes' signs to a mask. */
#define __MASK_CONVERSIONS(B, signs) \
    __INTRINSIC __m128i _mm_movm_epi##B(__mask128_##B __k) { return __lanes##B(__k); } \
    __INTRINSIC __mask128_##B _mm_movepi##B##_mask(__m128i __a) { return signs; } \
    __WIDE_MASK_CONVERSIONS(256, B) \
    __WIDE_MASK_CONVERSIONS(512, B)
#define __WIDE_MASK_CONVERSIONS(W, B) \
    __WIDEN_AS(W, i, movm_epi##B, movm_epi##B, (__mask##W##_##B __k), (__k), (__k >> W / 2 / B)) \
    __INTRINSIC __mask##W##_##B __AT##W(movepi##B##_mask)(__m##W##i __a) { \
        __mask##W##_##B __high = __HALF_OF##W(movepi##B##_mask)(__high##W##i(__a)); \
        return __high << W / 2 / B | __HALF_OF##W(movepi##B##_mask)(__low##W##i(__a)); \
    }

__MASK_CONVERSIONS(8, _mm_movemask_epi8(__a))
__MASK_CONVERSIONS(16, _mm_movemask_epi8(_mm_packs_epi16(__a, _mm_setzero_si128())))
__MASK_CONVERSIONS(32, _mm_movemask_ps((__m128)__a))
__MASK_CONVERSIONS(64, _mm_movemask_pd((__m128d)__a))

#define __MOVES(W, K, B, suffix) \
    __WIDE __m##W##K __AT##W(mask_mov_##suffix)(__m##W##K __kept, __mask##W##_##B __k, __m##W##K __a) { \
        __m##W##i __chosen = __AT##W(movm_epi##B)(__k); \
        return (__m##W##K)(((__m##W##i)__a & __chosen) | ((__m##W##i)__kept & ~__chosen)); \
    } \
    __WIDE __m##W##K __AT##W(maskz_mov_##suffix)(__mask##W##_##B __k, __m##W##K __a) { \
        return (__m##W##K)((__m##W##i)__a & __AT##W(movm_epi##B)(__k)); \
    } \
    __WIDE __m##W##K __AT##W(mask_blend_##suffix)(__mask##W##_##B __k, __m##W##K __a, __m##W##K __b) { \
        return __AT##W(mask_mov_##suffix)(__a, __k, __b); \
    }
#define __INTEGER_MOVES(W, B) __MOVES(W, i, B, epi##B)

__EVERY_SHAPE(__INTEGER_MOVES)
__EVERY_WIDTH(__MOVES, , 32, ps)
__EVERY_WIDTH(__MOVES, d, 64, pd)

#define __UNWRAP(...) __VA_ARGS__

/* The mask_ and maskz_ forms of an operation, whose result has lanes of the kind that `suffix` names. */
#define __MASKED_AS(W, K, B, suffix, name, parameters, arguments) \
    __WIDE __m##W##K __AT##W(mask_##name)(__m##W##K __kept, __mask##W##_##B __k, __UNWRAP parameters) { \
        return __AT##W(mask_mov_##suffix)(__kept, __k, __AT##W(name) arguments); \
    } \
    __ZERO_MASKED_AS(W, K, B, suffix, name, parameters, arguments)
#define __ZERO_MASKED_AS(W, K, B, suffix, name, parameters, arguments) \
    __WIDE __m##W##K __AT##W(maskz_##name)(__mask##W##_##B __k, __UNWRAP parameters) { \
        return __AT##W(maskz_mov_##suffix)(__k, __AT##W(name) arguments); \
    }

/* The same, where the first operand gives the lanes that are kept. The third is of type C. */
#define __MASKED_IN_PLACE(W, K, B, suffix, name, Second, C) \
    __WIDE __m##W##K __AT##W(mask_##name)(__m##W##K __a, __mask##W##_##B __k, Second __b, C __c) { \
        return __AT##W(mask_mov_##suffix)(__a, __k, __AT##W(name)(__a, __b, __c)); \
    } \
    __ZERO_MASKED_AS(W, K, B, suffix, name, (__m##W##K __a, Second __b, C __c), (__a, __b, __c))

#define __MASKED_OF(W, B, name, A) __MASKED_AS(W, i, B, epi##B, name, (A __a), (__a))
#define __MASKED_BY(W, B, name, N) __MASKED_AS(W, i, B, epi##B, name, (__m##W##i __a, N __n), (__a, __n))
#define __MASKED1(W, B, name) __MASKED_OF(W, B, name, __m##W##i)
#define __MASKED2(W, B, name) __MASKED_BY(W, B, name, __m##W##i)
#define __MASKED3(W, B, name) __MASKED_IN_PLACE(W, i, B, epi##B, name, __m##W##i, __m##W##i)

#define _MM_CMPINT_EQ 0
#define _MM_CMPINT_LT 1
#define _MM_CMPINT_LE 2
#define _MM_CMPINT_UNUSED 3
#define _MM_CMPINT_NE 4
#define _MM_CMPINT_NLT 5
#define _MM_CMPINT_GE 5
#define _MM_CMPINT_NLE 6
#define _MM_CMPINT_GT 6

/* A test of two vectors that gives a mask, and its form that tests only some lanes. */
#define __PREDICATE(W, K, B, name, lanes) \
    __INTRINSIC __mask##W##_##B __AT##W(name##_mask)(__m##W##K __a, __m##W##K __b) { \
        return __AT##W(movepi##B##_mask)((__m##W##i)(lanes)); \
    } \
    __INTRINSIC __mask##W##_##B __AT##W(mask_##name##_mask)(__mask##W##_##B __k, __m##W##K __a, __m##W##K __b) { \
        return __k & __AT##W(name##_mask)(__a, __b); \
    }
#define __MASKED_COMPARISON(W, K, B, suffix) \
    __WIDE __mask##W##_##B __AT##W(mask_cmp_##suffix##_mask)(__mask##W##_##B __k, __m##W##K __a, __m##W##K __b, \
        int __n) { \
        return __k & __AT##W(cmp_##suffix##_mask)(__a, __b, __n); \
    }

#define __INTEGER_COMPARISONS(W, B, suffix, V) \
    __PREDICATE(W, i, B, cmpeq_##suffix, (V)__a == (V)__b) __PREDICATE(W, i, B, cmpneq_##suffix, (V)__a != (V)__b) \
    __PREDICATE(W, i, B, cmplt_##suffix, (V)__a < (V)__b) __PREDICATE(W, i, B, cmple_##suffix, (V)__a <= (V)__b) \
    __PREDICATE(W, i, B, cmpgt_##suffix, (V)__a > (V)__b) __PREDICATE(W, i, B, cmpge_##suffix, (V)__a >= (V)__b) \
    __INTRINSIC __mask##W##_##B __AT##W(cmp_##suffix##_mask)(__m##W##i __a, __m##W##i __b, int __n) { \
        __m##W##i __r = { 0 }; \
        if (!(__n & 1)) __r |= (__m##W##i)((V)__a == (V)__b); \
        if ((__n + 1) & 2) __r |= (__m##W##i)((V)__a < (V)__b); \
        return __AT##W(movepi##B##_mask)(__n & 4 ? ~__r : __r); \
    } \
    __MASKED_COMPARISON(W, i, B, suffix)

#define __COMPARISONS(W, B) \
    __INTEGER_COMPARISONS(W, B, epi##B, __epi##W##_##B) \
    __INTEGER_COMPARISONS(W, B, epu##B, __epu##W##_##B) \
    __PREDICATE(W, i, B, test_epi##B, (__epu##W##_##B)(__a & __b) != 0) \
    __PREDICATE(W, i, B, testn_epi##B, (__epu##W##_##B)(__a & __b) == 0)

__EVERY_SHAPE(__COMPARISONS)

#define __FLOAT_COMPARISONS(K, B, P) \
    __WIDE __mmask8 _mm_cmp_##P##_mask(__m128##K __a, __m128##K __b, int __n) { \
        return _mm_movemask_##P(_mm_cmp_##P(__a, __b, __n)); \
    } \
    __WIDE __mmask8 _mm256_cmp_##P##_mask(__m256##K __a, __m256##K __b, int __n) { \
        return _mm256_movemask_##P(_mm256_cmp_##P(__a, __b, __n)); \
    } \
    __WIDE __mask512_##B _mm512_cmp_##P##_mask(__m512##K __a, __m512##K __b, int __n) { \
        return _mm256_cmp_##P##_mask(__low512##K(__a), __low512##K(__b), __n) \
            | _mm256_cmp_##P##_mask(__high512##K(__a), __high512##K(__b), __n) << 256 / B; \
    } \
    __EVERY_WIDTH(__MASKED_COMPARISON, K, B, P) \
    __PREDICATE(512, K, B, cmpeq_##P, __a == __b) __PREDICATE(512, K, B, cmpneq_##P, __a != __b) \
    __PREDICATE(512, K, B, cmplt_##P, __a < __b) __PREDICATE(512, K, B, cmpnlt_##P, ~(__a < __b)) \
    __PREDICATE(512, K, B, cmple_##P, __a <= __b) __PREDICATE(512, K, B, cmpnle_##P, ~(__a <= __b))

__FLOAT_COMPARISONS(, 32, ps)
__FLOAT_COMPARISONS(d, 64, pd)

#pragma GCC pop_options

#endif
