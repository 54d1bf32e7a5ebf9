/* What the table leaves out of AVX-512: the operations on masks, which are integers, and the reductions. */

#ifndef __X86_AVX512_H
#define __X86_AVX512_H

#include <__x86/avx.h>

__VECTOR_TYPES(512, 64)
__LANE_TYPES(64, 32, 16, 8)

typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;

#define _MM_CMPINT_EQ 0
#define _MM_CMPINT_LT 1
#define _MM_CMPINT_LE 2
#define _MM_CMPINT_UNUSED 3
#define _MM_CMPINT_NE 4
#define _MM_CMPINT_NLT 5
#define _MM_CMPINT_GE 5
#define _MM_CMPINT_NLE 6
#define _MM_CMPINT_GT 6

#define __PERMUTATION_NAMES1(a) _MM_PERM_##a##A, _MM_PERM_##a##B, _MM_PERM_##a##C, _MM_PERM_##a##D
#define __PERMUTATION_NAMES2(a) \
    __PERMUTATION_NAMES1(a##A), __PERMUTATION_NAMES1(a##B), __PERMUTATION_NAMES1(a##C), __PERMUTATION_NAMES1(a##D)
#define __PERMUTATION_NAMES3(a) \
    __PERMUTATION_NAMES2(a##A), __PERMUTATION_NAMES2(a##B), __PERMUTATION_NAMES2(a##C), __PERMUTATION_NAMES2(a##D)

typedef enum { __PERMUTATION_NAMES3(A), __PERMUTATION_NAMES3(B), __PERMUTATION_NAMES3(C),
    __PERMUTATION_NAMES3(D) } _MM_PERM_ENUM;

typedef enum {
    _MM_MANT_NORM_1_2, _MM_MANT_NORM_p5_2, _MM_MANT_NORM_p5_1, _MM_MANT_NORM_p75_1p5
} _MM_MANTISSA_NORM_ENUM;
typedef enum { _MM_MANT_SIGN_src, _MM_MANT_SIGN_zero, _MM_MANT_SIGN_nan } _MM_MANTISSA_SIGN_ENUM;

#define __MASK_OPERATIONS(bits, T, Integer, integer) \
    __INTRINSIC T _cvt##integer##_mask##bits(Integer __a) { return __a; } \
    __INTRINSIC Integer _cvtmask##bits##_##integer(T __a) { return __a; } \
    __INTRINSIC T _knot_mask##bits(T __a) { return ~__a; } \
    __INTRINSIC T _kand_mask##bits(T __a, T __b) { return __a & __b; } \
    __INTRINSIC T _kandn_mask##bits(T __a, T __b) { return ~__a & __b; } \
    __INTRINSIC T _kor_mask##bits(T __a, T __b) { return __a | __b; } \
    __INTRINSIC T _kxor_mask##bits(T __a, T __b) { return __a ^ __b; } \
    __INTRINSIC T _kxnor_mask##bits(T __a, T __b) { return ~(__a ^ __b); } \
    __INTRINSIC T _kshiftli_mask##bits(T __a, int __n) { \
        return (__n & 255) < bits ? (Integer)__a << (__n & 255) : 0; \
    } \
    __INTRINSIC T _kshiftri_mask##bits(T __a, int __n) { return (__n & 255) < bits ? __a >> (__n & 255) : 0; } \
    __INTRINSIC unsigned char _kortestz_mask##bits##_u8(T __a, T __b) { return !(__a | __b); } \
    __INTRINSIC unsigned char _kortestc_mask##bits##_u8(T __a, T __b) { return !(T)~(__a | __b); } \
    __INTRINSIC unsigned char _kortest_mask##bits##_u8(T __a, T __b, unsigned char *__carry) { \
        *__carry = _kortestc_mask##bits##_u8(__a, __b); \
        return _kortestz_mask##bits##_u8(__a, __b); \
    } \
    __INTRINSIC T _load_mask##bits(T *__p) { return *__p; } \
    __INTRINSIC void _store_mask##bits(T *__p, T __a) { *__p = __a; }

/* For 16 bits, these came later than the others. */
#define __MORE_MASK_OPERATIONS(bits, T) \
    __INTRINSIC T _kadd_mask##bits(T __a, T __b) { return __a + __b; } \
    __INTRINSIC unsigned char _ktestz_mask##bits##_u8(T __a, T __b) { return !(__a & __b); } \
    __INTRINSIC unsigned char _ktestc_mask##bits##_u8(T __a, T __b) { return !(~__a & __b); } \
    __INTRINSIC unsigned char _ktest_mask##bits##_u8(T __a, T __b, unsigned char *__carry) { \
        *__carry = _ktestc_mask##bits##_u8(__a, __b); \
        return _ktestz_mask##bits##_u8(__a, __b); \
    }

#pragma GCC push_options
#pragma GCC target("avx512f")

__MASK_OPERATIONS(16, __mmask16, unsigned, u32)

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
#define _mm512_kmov _cvtu32_mask16
#define _kunpackb_mask16 _mm512_kunpackb
#define _mm_comi_round_ss(a, b, predicate, rounding) ((int)_mm_cmp_round_ss_mask(a, b, predicate, rounding))
#define _mm_comi_round_sd(a, b, predicate, rounding) ((int)_mm_cmp_round_sd_mask(a, b, predicate, rounding))

__INTRINSIC __mmask16 _mm512_kunpackb(__mmask16 __a, __mmask16 __b) { return __a << 8 | (__b & 0xff); }

#define __MAGNITUDE(K, P, bits, Mask, largest) \
    __INTRINSIC __m512##K _mm512_abs_##P(__m512##K __a) { \
        return (__m512##K)((__m512i)__a & _mm512_set1_epi##bits(largest)); \
    } \
    __INTRINSIC __m512##K _mm512_mask_abs_##P(__m512##K __kept, Mask __k, __m512##K __a) { \
        return _mm512_mask_mov_##P(__kept, __k, _mm512_abs_##P(__a)); \
    }

__MAGNITUDE(, ps, 32, __mmask16, __INT_MAX__)
__MAGNITUDE(d, pd, 64, __mmask8, __LONG_LONG_MAX__)

/* Halves are combined until one lane is left, in GCC's order. Lanes that a mask leaves out count as `neutral`. */
#define __REDUCTION(name, combine, neutral, K, P, Lane, V, Mask) \
    __INTRINSIC Lane _mm512_reduce_##name(__m512##K __a) { \
        __a = _mm512_##combine((__m512##K)_mm512_shuffle_i64x2((__m512i)__a, (__m512i)__a, 0x4e), __a); \
        __a = _mm512_##combine((__m512##K)_mm512_shuffle_i64x2((__m512i)__a, (__m512i)__a, 0xb1), __a); \
        __a = _mm512_##combine(__a, (__m512##K)_mm512_shuffle_epi32((__m512i)__a, 0x4e)); \
        if (sizeof(Lane) == 4) __a = _mm512_##combine(__a, (__m512##K)_mm512_shuffle_epi32((__m512i)__a, 0xb1)); \
        return ((V)__a)[0]; \
    } \
    __INTRINSIC Lane _mm512_mask_reduce_##name(Mask __k, __m512##K __a) { \
        return _mm512_reduce_##name(_mm512_mask_mov_##P(_mm512_set1_##P(neutral), __k, __a)); \
    }

#define __INTEGER_REDUCTIONS(bits, Lane, V, Mask, multiply, largest) \
    __REDUCTION(add_epi##bits, add_epi##bits, 0, i, epi##bits, Lane, V, Mask) \
    __REDUCTION(mul_epi##bits, multiply, 1, i, epi##bits, Lane, V, Mask) \
    __REDUCTION(and_epi##bits, and_epi##bits, -1, i, epi##bits, Lane, V, Mask) \
    __REDUCTION(or_epi##bits, or_epi##bits, 0, i, epi##bits, Lane, V, Mask) \
    __REDUCTION(min_epi##bits, min_epi##bits, largest, i, epi##bits, Lane, V, Mask) \
    __REDUCTION(max_epi##bits, max_epi##bits, ~largest, i, epi##bits, Lane, V, Mask) \
    __REDUCTION(min_epu##bits, min_epu##bits, -1, i, epi##bits, unsigned Lane, V, Mask) \
    __REDUCTION(max_epu##bits, max_epu##bits, 0, i, epi##bits, unsigned Lane, V, Mask)

#define __FLOAT_REDUCTIONS(K, P, Lane, Mask) \
    __REDUCTION(add_##P, add_##P, 0, K, P, Lane, __m512##K, Mask) \
    __REDUCTION(mul_##P, mul_##P, 1, K, P, Lane, __m512##K, Mask) \
    __REDUCTION(min_##P, min_##P, __builtin_inf(), K, P, Lane, __m512##K, Mask) \
    __REDUCTION(max_##P, max_##P, -__builtin_inf(), K, P, Lane, __m512##K, Mask)

__INTEGER_REDUCTIONS(32, int, __v16si, __mmask16, mullo_epi32, __INT_MAX__)
__INTEGER_REDUCTIONS(64, long long, __v8di, __mmask8, mullox_epi64, __LONG_LONG_MAX__)
__FLOAT_REDUCTIONS(, ps, float, __mmask16)
__FLOAT_REDUCTIONS(d, pd, double, __mmask8)

#pragma GCC pop_options
#pragma GCC push_options
#pragma GCC target("avx512dq")

__MASK_OPERATIONS(8, __mmask8, unsigned, u32)
__MORE_MASK_OPERATIONS(8, __mmask8)
__MORE_MASK_OPERATIONS(16, __mmask16)

#pragma GCC pop_options
#pragma GCC push_options
#pragma GCC target("avx512bw")

__MASK_OPERATIONS(32, __mmask32, unsigned, u32)
__MASK_OPERATIONS(64, __mmask64, unsigned long long, u64)
__MORE_MASK_OPERATIONS(32, __mmask32)
__MORE_MASK_OPERATIONS(64, __mmask64)

#define _kunpackw_mask32 _mm512_kunpackw
#define _kunpackd_mask64 _mm512_kunpackd

__INTRINSIC __mmask32 _mm512_kunpackw(__mmask32 __a, __mmask32 __b) { return __a << 16 | (__b & 0xffff); }
__INTRINSIC __mmask64 _mm512_kunpackd(__mmask64 __a, __mmask64 __b) { return __a << 32 | (__b & 0xffffffff); }

#pragma GCC pop_options

#endif
