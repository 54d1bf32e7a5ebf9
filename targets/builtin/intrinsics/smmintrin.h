/* SSE4.1 and SSE4.2 */

#ifndef _SMMINTRIN_H_INCLUDED
#define _SMMINTRIN_H_INCLUDED

#include <tmmintrin.h>
#include <x86gprintrin.h>

#pragma GCC push_options
#pragma GCC target("sse4.1")

__EXTREMES(epi8, __v16qs, "s")
__EXTREMES(epu16, __v8hu, "u")
__EXTREMES(epi32, __v4si, "s")
__EXTREMES(epu32, __v4su, "u")
__INTRINSIC __BINARY(_mm_cmpeq_epi64, __v2di, __x == __y)
__INTRINSIC __BINARY(_mm_cmpgt_epi64, __v2di, __x > __y)
__INTRINSIC __BINARY(_mm_mullo_epi32, __v4su, __x * __y)
__INTRINSIC __BINARY(_mm_mul_epi32, __v4si, __EVEN_PRODUCTS("s"))
__INTRINSIC __BINARY(_mm_packus_epi32, __v4si, __SIMD(__v8hu, "unarrow", __x, __y))
__INTRINSIC __UNARY_ASM(_mm_minpos_epu16, __m128i, __m128i, "phminposuw")
__INTRINSIC __m128i _mm_stream_load_si128(const __m128i *__p) { return *__p; }
#define _mm_mpsadbw_epu8(a, b, n) __IMMEDIATE_ASM(__m128i, "mpsadbw", a, b, n)
#define _mm_dp_ps(a, b, n) __IMMEDIATE_ASM(__m128, "dpps", a, b, n)
#define _mm_dp_pd(a, b, n) __IMMEDIATE_ASM(__m128d, "dppd", a, b, n)

#define __EXTENSIONS(from, sign) \
    __INTRINSIC __UNARY(_mm_cvt##from##8_epi16, __v16qi, __SIMD(__v8hi, sign "widen_low", __x)) \
    __INTRINSIC __UNARY(_mm_cvt##from##16_epi32, __v8hi, __SIMD(__v4si, sign "widen_low", __x)) \
    __INTRINSIC __UNARY(_mm_cvt##from##32_epi64, __v4si, __SIMD(__v2di, sign "widen_low", __x)) \
    __INTRINSIC __UNARY(_mm_cvt##from##8_epi32, __m128i, _mm_cvt##from##16_epi32(_mm_cvt##from##8_epi16(__x))) \
    __INTRINSIC __UNARY(_mm_cvt##from##8_epi64, __m128i, _mm_cvt##from##32_epi64(_mm_cvt##from##8_epi32(__x))) \
    __INTRINSIC __UNARY(_mm_cvt##from##16_epi64, __m128i, _mm_cvt##from##32_epi64(_mm_cvt##from##16_epi32(__x)))

__EXTENSIONS(epi, "s")
__EXTENSIONS(epu, "u")

__INTRINSIC int _mm_testz_si128(__m128i __a, __m128i __b) {
    return _mm_movemask_epi8((__m128i)((__v16qi)(__a & __b) == 0)) == 0xffff;
}
__INTRINSIC int _mm_testc_si128(__m128i __a, __m128i __b) { return _mm_testz_si128(~__a, __b); }
__INTRINSIC int _mm_testnzc_si128(__m128i __a, __m128i __b) {
    return !_mm_testz_si128(__a, __b) & !_mm_testc_si128(__a, __b);
}
#define _mm_test_all_zeros _mm_testz_si128
#define _mm_test_mix_ones_zeros _mm_testnzc_si128
#define _mm_test_all_ones(a) _mm_testc_si128(a, _mm_set1_epi32(-1))

/* Each lane is all ones if its bit of the mask is set. */
__INTRINSIC __m128i __lanes8(unsigned __k) {
    __m128i __spread = _mm_set_epi64x((__k >> 8 & 255) * 0x0101010101010101ULL, (__k & 255) * 0x0101010101010101ULL);
    return (__m128i)((__v16qi)(__spread & _mm_set1_epi64x(0x8040201008040201ULL)) != 0);
}
__INTRINSIC __m128i __lanes16(unsigned __k) {
    return (__m128i)((__extension__(__v8hu){ 1, 2, 4, 8, 16, 32, 64, 128 } & (unsigned short)__k) != 0);
}
__INTRINSIC __m128i __lanes32(unsigned __k) { return (__m128i)((__extension__(__v4su){ 1, 2, 4, 8 } & __k) != 0); }
__INTRINSIC __m128i __lanes64(unsigned __k) { return (__m128i)((__extension__(__v4su){ 1, 1, 2, 2 } & __k) != 0); }

#define __BLEND(name, T, bits) \
    __INTRINSIC T _mm_blend_##name(T __a, T __b, int __k) { return __SELECT(T, __lanes##bits(__k), __b, __a); }
#define __BLEND_BY_SIGN(name, T, V) \
    __INTRINSIC T _mm_blendv_##name(T __a, T __b, T __k) { return (T)__SIMD(V, "blendv", (V)__k, (V)__b, (V)__a); }

__BLEND(epi16, __m128i, 16)
__BLEND(ps, __m128, 32)
__BLEND(pd, __m128d, 64)
__BLEND_BY_SIGN(epi8, __m128i, __v16qi)
__BLEND_BY_SIGN(ps, __m128, __v4si)
__BLEND_BY_SIGN(pd, __m128d, __v2di)

#define _mm_extract_epi8(a, index) ((int)__EXTRACT(__m128i, __v16qu, a, index))
#define _mm_extract_epi32(a, index) ((int)__EXTRACT(__m128i, __v4si, a, index))
#define _mm_extract_epi64(a, index) ((long long)__EXTRACT(__m128i, __v2di, a, index))
#define _mm_extract_ps(a, index) ((int)__EXTRACT(__m128, __v4si, a, index))
#define _mm_insert_epi8(a, value, index) __INSERT(__m128i, __v16qi, a, value, index)
#define _mm_insert_epi32(a, value, index) __INSERT(__m128i, __v4si, a, value, index)
#define _mm_insert_epi64(a, value, index) __INSERT(__m128i, __v2di, a, value, index)
#define _MM_EXTRACT_FLOAT(to, a, index) ((to) = __EXTRACT(__m128, __v4sf, a, index))
#define _MM_MK_INSERTPS_NDX(from, to, zeroed) ((from) << 6 | (to) << 4 | (zeroed))
#define _MM_PICK_OUT_PS(a, index) _mm_insert_ps(_mm_setzero_ps(), a, _MM_MK_INSERTPS_NDX(index, 0, 14))

__INTRINSIC __m128 _mm_insert_ps(__m128 __a, __m128 __b, int __n) {
    __a[__n >> 4 & 3] = __b[__n >> 6 & 3];
    return _mm_andnot_ps((__m128)__lanes32(__n), __a);
}

#define _MM_FROUND_TO_NEAREST_INT 0
#define _MM_FROUND_TO_NEG_INF 1
#define _MM_FROUND_TO_POS_INF 2
#define _MM_FROUND_TO_ZERO 3
#define _MM_FROUND_CUR_DIRECTION 4
#define _MM_FROUND_RAISE_EXC 0
#define _MM_FROUND_NO_EXC 8
#define _MM_FROUND_NINT _MM_FROUND_TO_NEAREST_INT
#define _MM_FROUND_FLOOR _MM_FROUND_TO_NEG_INF
#define _MM_FROUND_CEIL _MM_FROUND_TO_POS_INF
#define _MM_FROUND_TRUNC _MM_FROUND_TO_ZERO
#define _MM_FROUND_RINT _MM_FROUND_CUR_DIRECTION
#define _MM_FROUND_NEARBYINT (_MM_FROUND_CUR_DIRECTION | _MM_FROUND_NO_EXC)

#define __ROUNDING(T, P, S) \
    __INTRINSIC T _mm_floor_##P(T __a) { return __SIMD(T, "floor", __a); } \
    __INTRINSIC T _mm_ceil_##P(T __a) { return __SIMD(T, "ceil", __a); } \
    __INTRINSIC T _mm_round_##P(T __a, int __how) { \
        switch (__how & _MM_FROUND_CUR_DIRECTION ? _MM_GET_ROUNDING_MODE() >> 13 : __how & 3) { \
        case _MM_FROUND_TO_NEG_INF: return _mm_floor_##P(__a); \
        case _MM_FROUND_TO_POS_INF: return _mm_ceil_##P(__a); \
        case _MM_FROUND_TO_ZERO: return __SIMD(T, "trunc", __a); \
        default: return __SIMD(T, "nearest", __a); \
        } \
    } \
    __INTRINSIC T _mm_floor_##S(T __a, T __b) { return _mm_move_##S(__a, _mm_floor_##P(__LOWEST(S, __b))); } \
    __INTRINSIC T _mm_ceil_##S(T __a, T __b) { return _mm_move_##S(__a, _mm_ceil_##P(__LOWEST(S, __b))); } \
    __INTRINSIC T _mm_round_##S(T __a, T __b, int __how) { \
        return _mm_move_##S(__a, _mm_round_##P(__LOWEST(S, __b), __how)); \
    }

__ROUNDING(__m128, ps, ss)
__ROUNDING(__m128d, pd, sd)

#define _SIDD_UBYTE_OPS 0x00
#define _SIDD_UWORD_OPS 0x01
#define _SIDD_SBYTE_OPS 0x02
#define _SIDD_SWORD_OPS 0x03
#define _SIDD_CMP_EQUAL_ANY 0x00
#define _SIDD_CMP_RANGES 0x04
#define _SIDD_CMP_EQUAL_EACH 0x08
#define _SIDD_CMP_EQUAL_ORDERED 0x0c
#define _SIDD_POSITIVE_POLARITY 0x00
#define _SIDD_NEGATIVE_POLARITY 0x10
#define _SIDD_MASKED_POSITIVE_POLARITY 0x20
#define _SIDD_MASKED_NEGATIVE_POLARITY 0x30
#define _SIDD_LEAST_SIGNIFICANT 0x00
#define _SIDD_MOST_SIGNIFICANT 0x40
#define _SIDD_BIT_MASK 0x00
#define _SIDD_UNIT_MASK 0x40

/* A string comparison, then `finish`, which leaves the result in operand 0. The forms with implicit lengths ignore
   the explicit ones. */
#define __COMPARE_STRINGS(T, constraint, instruction, finish, clobber, a, a_length, b, b_length, mode) __extension__({ \
        __m128i __string_a = (a), __string_b = (b); \
        int __length_a = (a_length), __length_b = (b_length); \
        T __compared; \
        __asm__(__ATT instruction " %5, %2, %1\n\t" finish : constraint(__compared) \
                : "x"(__string_a), "x"(__string_b), "a"(__length_a), "d"(__length_b), "i"((mode) & 255) : clobber); \
        __compared; \
    })
#define __STRING_INDEX(kind, ...) __COMPARE_STRINGS(int, "=c", "pcmp" kind "stri", "", "cc", __VA_ARGS__)
#define __STRING_MASK(kind, ...) \
    __COMPARE_STRINGS(__m128i, "=x", "pcmp" kind "strm", "movdqa %%xmm0, %0", "xmm0", __VA_ARGS__)
#define __STRING_FLAG(kind, flag, ...) \
    __COMPARE_STRINGS(int, "=c", "pcmp" kind "stri", "set" flag " %%cl\n\tmovzbl %%cl, %%ecx", "cc", __VA_ARGS__)

#define _mm_cmpistri(a, b, mode) __STRING_INDEX("i", a, 0, b, 0, mode)
#define _mm_cmpistrm(a, b, mode) __STRING_MASK("i", a, 0, b, 0, mode)
#define _mm_cmpistra(a, b, mode) __STRING_FLAG("i", "a", a, 0, b, 0, mode)
#define _mm_cmpistrc(a, b, mode) __STRING_FLAG("i", "c", a, 0, b, 0, mode)
#define _mm_cmpistro(a, b, mode) __STRING_FLAG("i", "o", a, 0, b, 0, mode)
#define _mm_cmpistrs(a, b, mode) __STRING_FLAG("i", "s", a, 0, b, 0, mode)
#define _mm_cmpistrz(a, b, mode) __STRING_FLAG("i", "z", a, 0, b, 0, mode)
#define _mm_cmpestri(...) __STRING_INDEX("e", __VA_ARGS__)
#define _mm_cmpestrm(...) __STRING_MASK("e", __VA_ARGS__)
#define _mm_cmpestra(...) __STRING_FLAG("e", "a", __VA_ARGS__)
#define _mm_cmpestrc(...) __STRING_FLAG("e", "c", __VA_ARGS__)
#define _mm_cmpestro(...) __STRING_FLAG("e", "o", __VA_ARGS__)
#define _mm_cmpestrs(...) __STRING_FLAG("e", "s", __VA_ARGS__)
#define _mm_cmpestrz(...) __STRING_FLAG("e", "z", __VA_ARGS__)

#pragma GCC pop_options

#endif
