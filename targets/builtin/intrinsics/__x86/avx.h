/* AVX */

#ifndef __X86_AVX_H
#define __X86_AVX_H

#include <__x86/wide.h>

#pragma GCC push_options
#pragma GCC target("avx")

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

/* The upper halves of the registers are never used. */
__INTRINSIC void _mm256_zeroupper(void) {}
__INTRINSIC void _mm256_zeroall(void) {}

__LOAD_AND_STORE(_mm256_, ps, __m256, float, float)
__LOAD_AND_STORE(_mm256_, pd, __m256d, double, double)
__LOAD_AND_STORE(_mm256_, si256, __m256i, __m256i, __m256i_u)
__INTRINSIC __m256i _mm256_lddqu_si256(const __m256i *__p) { return _mm256_loadu_si256(__p); }
__CASTS(_mm256_, 256)

__SETTERS(_mm256_set_ps, _mm256_setr_ps, __m256, __v8sf, float, 8)
__SETTERS(_mm256_set_pd, _mm256_setr_pd, __m256d, __v4df, double, 4)
__SETTERS(_mm256_set_epi8, _mm256_setr_epi8, __m256i, __v32qi, char, 32)
__SETTERS(_mm256_set_epi16, _mm256_setr_epi16, __m256i, __v16hi, short, 16)
__SETTERS(_mm256_set_epi32, _mm256_setr_epi32, __m256i, __v8si, int, 8)
__SETTERS(_mm256_set_epi64x, _mm256_setr_epi64x, __m256i, __v4di, long long, 4)
__WIDEN_SAME(256, , set1_ps, set1_ps, float)
__WIDEN_SAME(256, d, set1_pd, set1_pd, double)
__WIDEN_SAME(256, i, set1_epi8, set1_epi8, char)
__WIDEN_SAME(256, i, set1_epi16, set1_epi16, short)
__WIDEN_SAME(256, i, set1_epi32, set1_epi32, int)
__WIDEN_SAME(256, i, set1_epi64x, set1_epi64x, long long)
__WIDEN_SAME(256, , broadcast_ss, load1_ps, const float *)
__WIDEN_SAME(256, d, broadcast_sd, load1_pd, const double *)
__INTRINSIC __m128 _mm_broadcast_ss(const float *__p) { return _mm_load1_ps(__p); }
__INTRINSIC __m256 _mm256_broadcast_ps(const __m128 *__p) { return __twice256(*(const __m128_u *)__p); }
__INTRINSIC __m256d _mm256_broadcast_pd(const __m128d *__p) { return __twice256d(*(const __m128d_u *)__p); }

/* `narrow` and `wide` are the suffixes for the two widths; a cast spells them `narrow_cast` and `wide_cast`. */
#define __MOVING_HALVES(K, narrow, wide, narrow_cast, wide_cast, Element) \
    __INTRINSIC __m128##K _mm256_cast##wide_cast##_##narrow_cast(__m256##K __a) { return __low256##K(__a); } \
    __INTRINSIC __m256##K _mm256_zext##narrow_cast##_##wide_cast(__m128##K __a) { \
        return __join256##K(__a, _mm_setzero_##narrow()); \
    } \
    __INTRINSIC __m256##K _mm256_cast##narrow_cast##_##wide_cast(__m128##K __a) { \
        return __join256##K(__a, _mm_setzero_##narrow()); \
    } \
    __INTRINSIC __m256##K _mm256_set_m128##K(__m128##K __high, __m128##K __low) { \
        return __join256##K(__low, __high); \
    } \
    __INTRINSIC __m256##K _mm256_setr_m128##K(__m128##K __low, __m128##K __high) { \
        return __join256##K(__low, __high); \
    } \
    __INTRINSIC __m128##K _mm256_extractf128_##wide(__m256##K __a, int __n) { return __extract256##K(__a, __n); } \
    __INTRINSIC __m256##K _mm256_insertf128_##wide(__m256##K __a, __m128##K __b, int __n) { \
        return __insert256##K(__a, __b, __n); \
    } \
    __INTRINSIC __m256##K _mm256_loadu2_m128##K(const Element *__high, const Element *__low) { \
        return __join256##K(_mm_loadu_##narrow(__low), _mm_loadu_##narrow(__high)); \
    } \
    __INTRINSIC void _mm256_storeu2_m128##K(Element *__high, Element *__low, __m256##K __a) { \
        _mm_storeu_##narrow(__low, __low256##K(__a)); \
        _mm_storeu_##narrow(__high, __high256##K(__a)); \
    } \
    __INTRINSIC __m128##K __choose_half##K(__m256##K __a, __m256##K __b, int __n) { \
        return __n & 8 ? _mm_setzero_##narrow() : __extract256##K(__n & 2 ? __b : __a, __n); \
    } \
    __INTRINSIC __m256##K _mm256_permute2f128_##wide(__m256##K __a, __m256##K __b, int __n) { \
        return __join256##K(__choose_half##K(__a, __b, __n), __choose_half##K(__a, __b, __n >> 4)); \
    }

__MOVING_HALVES(, ps, ps, ps128, ps256, float)
__MOVING_HALVES(d, pd, pd, pd128, pd256, double)
__MOVING_HALVES(i, si128, si256, si128, si256, __m128i_u)

#define _mm256_extract_epi8(a, index) ((int)__EXTRACT(__m256i, __v32qu, a, index))
#define _mm256_extract_epi16(a, index) ((int)__EXTRACT(__m256i, __v16hu, a, index))
#define _mm256_extract_epi32(a, index) ((int)__EXTRACT(__m256i, __v8si, a, index))
#define _mm256_extract_epi64(a, index) ((long long)__EXTRACT(__m256i, __v4di, a, index))
#define _mm256_insert_epi8(a, value, index) __INSERT(__m256i, __v32qi, a, value, index)
#define _mm256_insert_epi16(a, value, index) __INSERT(__m256i, __v16hi, a, value, index)
#define _mm256_insert_epi32(a, value, index) __INSERT(__m256i, __v8si, a, value, index)
#define _mm256_insert_epi64(a, value, index) __INSERT(__m256i, __v4di, a, value, index)
__INTRINSIC float _mm256_cvtss_f32(__m256 __a) { return __a[0]; }
__INTRINSIC double _mm256_cvtsd_f64(__m256d __a) { return __a[0]; }
__INTRINSIC int _mm256_cvtsi256_si32(__m256i __a) { return ((__v8si)__a)[0]; }

/* Memory is not touched for a lane whose mask is not negative. */
#define __SIGN_MASKED_ACCESS(W, K, suffix, Lane, Lanes, Signs) \
    __INTRINSIC __m##W##K __AT##W(maskload_##suffix)(const Lane *__p, __m##W##i __k) \
        __BY_LANE(__m##W##K, Lanes, ((Signs)__k)[__i] < 0 ? __ELEMENT(Lane, __p, __i) : 0) \
    __INTRINSIC void __AT##W(maskstore_##suffix)(Lane *__p, __m##W##i __k, __m##W##K __a) { \
        int __i; \
        for (__i = 0; __i < __LANE_COUNT((Lanes)__a); __i++) \
            if (((Signs)__k)[__i] < 0) __ELEMENT(Lane, __p, __i) = ((Lanes)__a)[__i]; \
    }

/* Element `index` of an array that may be misaligned, or of another type. */
#define __ELEMENT(T, array, index) \
    ((struct __attribute__((__packed__, __may_alias__)) { T __value; } *)(array))[index].__value

__SIGN_MASKED_ACCESS(128, , ps, float, __v4sf, __v4si)
__SIGN_MASKED_ACCESS(128, d, pd, double, __v2df, __v2di)
__SIGN_MASKED_ACCESS(256, , ps, float, __v8sf, __v8si)
__SIGN_MASKED_ACCESS(256, d, pd, double, __v4df, __v4di)

#define __SIGN_TESTS(W, K, P) \
    __INTRINSIC int __AT##W(testz_##P)(__m##W##K __a, __m##W##K __b) { \
        return !(__AT##W(movemask_##P)(__a) & __AT##W(movemask_##P)(__b)); \
    } \
    __INTRINSIC int __AT##W(testc_##P)(__m##W##K __a, __m##W##K __b) { \
        return !(~__AT##W(movemask_##P)(__a) & __AT##W(movemask_##P)(__b)); \
    } \
    __INTRINSIC int __AT##W(testnzc_##P)(__m##W##K __a, __m##W##K __b) { \
        return !__AT##W(testz_##P)(__a, __b) & !__AT##W(testc_##P)(__a, __b); \
    }

/* For the predicates that no operator of C matches in both its result and its exceptions. */
#define __PREDICATE(P, number) \
    case number: __asm__(__ATT "vcmp" #P " $" #number ", %2, %1, %0" : "=x"(__r) : "x"(__a), "x"(__b)); break;

/* `lanes` is their number in 128 bits. Of the predicates, those that differ only in bit 2 are opposites. */
#define __AVX_FLOAT(K, P, S, lanes) \
    __INTRINSIC __m128##K _mm_cmp_##P(__m128##K __a, __m128##K __b, int __predicate) { \
        __m128i __r = _mm_setzero_si128(); \
        switch (__predicate & 27) { \
        case _CMP_EQ_OQ: __r = (__m128i)(__a == __b); break; \
        case _CMP_LT_OS: __r = (__m128i)(__a < __b); break; \
        case _CMP_LE_OS: __r = (__m128i)(__a <= __b); break; \
        case _CMP_UNORD_Q: __r = (__m128i)_mm_cmpunord_##P(__a, __b); break; \
        case _CMP_NGE_US: __r = (__m128i)~(__a >= __b); break; \
        case _CMP_NGT_US: __r = (__m128i)~(__a > __b); break; \
        __PREDICATE(P, 8) __PREDICATE(P, 16) __PREDICATE(P, 17) __PREDICATE(P, 18) __PREDICATE(P, 19) \
        __PREDICATE(P, 24) __PREDICATE(P, 25) __PREDICATE(P, 26) __PREDICATE(P, 27) \
        } \
        return (__m128##K)(__predicate & 4 ? ~__r : __r); \
    } \
    __INTRINSIC __m128##K _mm_cmp_##S(__m128##K __a, __m128##K __b, int __n) { \
        return _mm_move_##S(__a, _mm_cmp_##P(__LOWEST(S, __a), __LOWEST(S, __b), __n)); \
    } \
    __INTRINSIC int _mm256_movemask_##P(__m256##K __a) { \
        return _mm_movemask_##P(__low256##K(__a)) | _mm_movemask_##P(__high256##K(__a)) << lanes; \
    } \
    __WIDEN2_WITH(K, cmp_##P, __n) __WIDEN2_WITH(K, blend_##P, __n >> lanes) \
    __WIDEN2(256, K, add_##P) __WIDEN2(256, K, sub_##P) __WIDEN2(256, K, mul_##P) __WIDEN2(256, K, div_##P) \
    __WIDEN2(256, K, min_##P) __WIDEN2(256, K, max_##P) __WIDEN1(256, K, sqrt_##P) \
    __WIDEN2(256, K, and_##P) __WIDEN2(256, K, andnot_##P) __WIDEN2(256, K, or_##P) __WIDEN2(256, K, xor_##P) \
    __WIDEN2(256, K, addsub_##P) __WIDEN2(256, K, hadd_##P) __WIDEN2(256, K, hsub_##P) \
    __WIDEN2(256, K, unpacklo_##P) __WIDEN2(256, K, unpackhi_##P) __WIDEN3(256, K, blendv_##P) \
    __WIDEN1(256, K, floor_##P) __WIDEN1(256, K, ceil_##P) __WIDEN_BY(256, K, round_##P, int) \
    __WIDEN_AS(256, K, permutevar_##P, permutevar_##P, (__m256##K __a, __m256i __b), \
               (__low256##K(__a), __low256i(__b)), (__high256##K(__a), __high256i(__b))) \
    __SIGN_TESTS(128, K, P) __SIGN_TESTS(256, K, P)

/* An operation on two vectors and a number __n, which for the high half is `high`. */
#define __WIDEN2_WITH(K, name, high) __WIDEN_AS(256, K, name, name, (__m256##K __a, __m256##K __b, int __n), \
    (__low256##K(__a), __low256##K(__b), __n), (__high256##K(__a), __high256##K(__b), high))

__INTRINSIC __m128 _mm_permutevar_ps(__m128 __a, __m128i __b) { return __builtin_shuffle(__a, (__v4si)__b); }
__INTRINSIC __m128d _mm_permutevar_pd(__m128d __a, __m128i __b) { return __builtin_shuffle(__a, __b >> 1); }

__AVX_FLOAT(, ps, ss, 4)
__AVX_FLOAT(d, pd, sd, 2)
__WIDEN1(256, , rcp_ps)
__WIDEN1(256, , rsqrt_ps)
__WIDEN1(256, , movehdup_ps)
__WIDEN1(256, , moveldup_ps)
__WIDEN1(256, d, movedup_pd)

#define _mm_permute_ps(a, n) __SHUFFLE1(__m128, __v4sf, a, __CHOSEN4(0, n))
#define _mm_permute_pd(a, n) __SHUFFLE1(__m128d, __v2df, a, (n) & 1, (n) >> 1 & 1)
#define _mm256_permute_ps(a, n) __EACH1_256(, _mm_permute_ps, a, n, n)
#define _mm256_permute_pd(a, n) __EACH1_256(d, _mm_permute_pd, a, n, (n) >> 2)
#define _mm256_shuffle_ps(a, b, n) __EACH2_256(, _mm_shuffle_ps, a, b, n, n)
#define _mm256_shuffle_pd(a, b, n) __EACH2_256(d, _mm_shuffle_pd, a, b, n, (n) >> 2)
#define _mm256_dp_ps(a, b, n) __EACH2_256(, _mm_dp_ps, a, b, n, n)

__INTRINSIC int _mm256_testz_si256(__m256i __a, __m256i __b) {
    __m128i __any = __low256i(__a & __b) | __high256i(__a & __b);
    return _mm_testz_si128(__any, __any);
}
__INTRINSIC int _mm256_testc_si256(__m256i __a, __m256i __b) { return _mm256_testz_si256(~__a, __b); }
__INTRINSIC int _mm256_testnzc_si256(__m256i __a, __m256i __b) {
    return !_mm256_testz_si256(__a, __b) & !_mm256_testc_si256(__a, __b);
}

#define __FROM_DOUBLES(K, name) __INTRINSIC __m128##K _mm256_##name(__m256d __a) { \
        return (__m128##K)_mm_unpacklo_epi64((__m128i)_mm_##name(__low256d(__a)), \
            (__m128i)_mm_##name(__high256d(__a))); \
    }

__WIDEN_CONVERSION(256, , i, cvtepi32_ps)
__WIDEN_CONVERSION(256, i, , cvtps_epi32)
__WIDEN_CONVERSION(256, i, , cvttps_epi32)
__WIDEN_AS(256, d, cvtps_pd, cvtps_pd, (__m128 __a), (__a), (_mm_movehl_ps(__a, __a)))
__WIDEN_AS(256, d, cvtepi32_pd, cvtepi32_pd, (__m128i __a), (__a), (_mm_unpackhi_epi64(__a, __a)))
__FROM_DOUBLES(, cvtpd_ps)
__FROM_DOUBLES(i, cvtpd_epi32)
__FROM_DOUBLES(i, cvttpd_epi32)

#pragma GCC pop_options

#endif
