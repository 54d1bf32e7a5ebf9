/* The operations on 64-bit vectors, from MMX to SSE2. They run in the low half of a 128-bit vector. */

#ifndef __X86_MMX_H
#define __X86_MMX_H

#include <__x86/sse.h>

typedef int __m64 __VECTOR(8) __attribute__((__may_alias__));
typedef int __m64_u __VECTOR(8) __attribute__((__may_alias__, __aligned__(1)));
__LANE_TYPES(8, 4, 2, 1)

__INTRINSIC void _mm_empty(void) {}
__INTRINSIC __m64 _mm_cvtsi64_m64(long long __a) { return (__m64)__a; }
__INTRINSIC long long _mm_cvtm64_si64(__m64 __a) { return (long long)__a; }
__INTRINSIC __m64 _mm_cvtsi32_si64(int __a) { return (__m64)(long long)(unsigned)__a; }
__INTRINSIC int _mm_cvtsi64_si32(__m64 __a) { return __a[0]; }
__INTRINSIC __m128i _mm_movpi64_epi64(__m64 __a) { return _mm_cvtsi64_si128((long long)__a); }
__INTRINSIC __m64 _mm_movepi64_pi64(__m128i __a) { return (__m64)__a[0]; }
__INTRINSIC __m128i _mm_set_epi64(__m64 __b, __m64 __a) { return _mm_set_epi64x((long long)__b, (long long)__a); }
__INTRINSIC __m128i _mm_setr_epi64(__m64 __a, __m64 __b) { return _mm_set_epi64(__b, __a); }
__INTRINSIC __m128i _mm_set1_epi64(__m64 __a) { return _mm_set_epi64(__a, __a); }

#define __WIDE64 _mm_movpi64_epi64
#define __NARROW64 _mm_movepi64_pi64

__INTRINSIC __m64 _mm_setr_pi32(int __a, int __b) { return __NARROW64(_mm_setr_epi32(__a, __b, 0, 0)); }
__INTRINSIC __m64 _mm_set_pi32(int __b, int __a) { return _mm_setr_pi32(__a, __b); }
__INTRINSIC __m64 _mm_setr_pi16(short __a, short __b, short __c, short __d) {
    return __NARROW64(_mm_setr_epi16(__a, __b, __c, __d, 0, 0, 0, 0));
}
__INTRINSIC __m64 _mm_set_pi16(short __d, short __c, short __b, short __a) { return _mm_setr_pi16(__a, __b, __c, __d); }
__INTRINSIC __m64 _mm_setr_pi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h) {
    return __NARROW64(_mm_setr_epi8(__a, __b, __c, __d, __e, __f, __g, __h, 0, 0, 0, 0, 0, 0, 0, 0));
}
__INTRINSIC __m64 _mm_set_pi8(char __h, char __g, char __f, char __e, char __d, char __c, char __b, char __a) {
    return _mm_setr_pi8(__a, __b, __c, __d, __e, __f, __g, __h);
}
__INTRINSIC __m64 _mm_setzero_si64(void) { return (__m64)0LL; }
__INTRINSIC __m64 _mm_set1_pi8(char __a) { return __NARROW64(_mm_set1_epi8(__a)); }
__INTRINSIC __m64 _mm_set1_pi16(short __a) { return __NARROW64(_mm_set1_epi16(__a)); }
__INTRINSIC __m64 _mm_set1_pi32(int __a) { return __NARROW64(_mm_set1_epi32(__a)); }

#define __MMX_AS(name, wide) \
    __m64 _mm_##name(__m64 __a, __m64 __b) { return __NARROW64(_mm_##wide(__WIDE64(__a), __WIDE64(__b))); }
#define __MMX(name, suffix) __INTRINSIC __MMX_AS(name##_##suffix, name##_e##suffix)

/* An operation that combines neighbouring lanes, of the first operand and then of the second. */
#define __MMX_JOINED(name, wide) __m64 _mm_##name(__m64 __a, __m64 __b) { \
        __m128i __both = _mm_setr_epi64(__a, __b); \
        return __NARROW64(_mm_##wide(__both, __both)); \
    }

#define __MMX_LANES(suffix) \
    __MMX(add, suffix) __MMX(sub, suffix) __MMX(cmpeq, suffix) __MMX(cmpgt, suffix) __MMX(unpacklo, suffix) \
    __INTRINSIC __m64 _mm_unpackhi_##suffix(__m64 __a, __m64 __b) { \
        return (__m64)_mm_unpacklo_e##suffix(__WIDE64(__a), __WIDE64(__b))[1]; \
    }

#define __MMX_SHIFT(name, suffix, wide) \
    __INTRINSIC __MMX_AS(name##_##suffix, name##_##wide) \
    __INTRINSIC __m64 _mm_##name##i_##suffix(__m64 __a, int __n) { \
        return __NARROW64(_mm_##name##i_##wide(__WIDE64(__a), __n)); \
    }

__MMX_LANES(pi8) __MMX_LANES(pi16) __MMX_LANES(pi32)
__MMX(adds, pi8) __MMX(adds, pi16) __MMX(adds, pu8) __MMX(adds, pu16)
__MMX(subs, pi8) __MMX(subs, pi16) __MMX(subs, pu8) __MMX(subs, pu16)
__MMX(madd, pi16) __MMX(mullo, pi16) __MMX(mulhi, pi16) __MMX(mulhi, pu16)
__MMX(min, pi16) __MMX(max, pi16) __MMX(min, pu8) __MMX(max, pu8) __MMX(avg, pu8) __MMX(avg, pu16) __MMX(sad, pu8)
__MMX_SHIFT(sll, pi16, epi16) __MMX_SHIFT(sll, pi32, epi32) __MMX_SHIFT(sll, si64, epi64)
__MMX_SHIFT(srl, pi16, epi16) __MMX_SHIFT(srl, pi32, epi32) __MMX_SHIFT(srl, si64, epi64)
__MMX_SHIFT(sra, pi16, epi16) __MMX_SHIFT(sra, pi32, epi32)
__INTRINSIC __MMX_AS(add_si64, add_epi64)
__INTRINSIC __MMX_AS(sub_si64, sub_epi64)
__INTRINSIC __MMX_AS(mul_su32, mul_epu32)
__INTRINSIC __MMX_AS(and_si64, and_si128)
__INTRINSIC __MMX_AS(andnot_si64, andnot_si128)
__INTRINSIC __MMX_AS(or_si64, or_si128)
__INTRINSIC __MMX_AS(xor_si64, xor_si128)
__INTRINSIC __MMX_JOINED(packs_pi16, packs_epi16)
__INTRINSIC __MMX_JOINED(packs_pi32, packs_epi32)
__INTRINSIC __MMX_JOINED(packs_pu16, packus_epi16)

#define _mm_shuffle_pi16(a, n) __NARROW64(_mm_shufflelo_epi16(__WIDE64(a), n))
#define _mm_extract_pi16(a, index) _mm_extract_epi16(__WIDE64(a), (index) & 3)
#define _mm_insert_pi16(a, value, index) __NARROW64(_mm_insert_epi16(__WIDE64(a), value, (index) & 3))
__INTRINSIC int _mm_movemask_pi8(__m64 __a) { return _mm_movemask_epi8(__WIDE64(__a)); }
__INTRINSIC void _mm_maskmove_si64(__m64 __a, __m64 __k, char *__p) {
    /* The wider instruction may fault on the eight bytes that follow. */
    int __i;
    for (__i = 0; __i < 8; __i++)
        if (((__v8qs)__k)[__i] < 0) __p[__i] = ((__v8qi)__a)[__i];
}
__INTRINSIC void _mm_stream_pi(__m64 *__p, __m64 __a) { *__p = __a; }

__INTRINSIC __m128 _mm_loadl_pi(__m128 __a, const __m64 *__p) {
    return (__m128)_mm_loadl_pd((__m128d)__a, (const double *)__p);
}
__INTRINSIC __m128 _mm_loadh_pi(__m128 __a, const __m64 *__p) {
    return (__m128)_mm_loadh_pd((__m128d)__a, (const double *)__p);
}
__INTRINSIC void _mm_storel_pi(__m64 *__p, __m128 __a) { _mm_storeu_si64(__p, (__m128i)__a); }
__INTRINSIC void _mm_storeh_pi(__m64 *__p, __m128 __a) { _mm_storeu_si64(__p, (__m128i)_mm_movehl_ps(__a, __a)); }

__INTRINSIC __m64 _mm_cvtps_pi32(__m128 __a) { return __NARROW64(_mm_cvtps_epi32(__a)); }
__INTRINSIC __m64 _mm_cvttps_pi32(__m128 __a) { return __NARROW64(_mm_cvttps_epi32(__a)); }
__INTRINSIC __m64 _mm_cvtpd_pi32(__m128d __a) { return __NARROW64(_mm_cvtpd_epi32(__a)); }
__INTRINSIC __m64 _mm_cvttpd_pi32(__m128d __a) { return __NARROW64(_mm_cvttpd_epi32(__a)); }
__INTRINSIC __m64 _mm_cvtps_pi16(__m128 __a) {
    return __NARROW64(_mm_packs_epi32(_mm_cvtps_epi32(__a), _mm_setzero_si128()));
}
__INTRINSIC __m64 _mm_cvtps_pi8(__m128 __a) { return _mm_packs_pi16(_mm_cvtps_pi16(__a), _mm_setzero_si64()); }
__INTRINSIC __m128d _mm_cvtpi32_pd(__m64 __a) { return _mm_cvtepi32_pd(__WIDE64(__a)); }
__INTRINSIC __m128 _mm_cvtpi32x2_ps(__m64 __a, __m64 __b) { return _mm_cvtepi32_ps(_mm_setr_epi64(__a, __b)); }
__INTRINSIC __m128 _mm_cvtpi32_ps(__m128 __a, __m64 __b) { return _mm_setr_ps(__b[0], __b[1], __a[2], __a[3]); }

#define __FOUR_TO_FLOATS(from, V) __INTRINSIC __m128 _mm_cvt##from##_ps(__m64 __a) { \
        V __x = (V)__a; \
        return _mm_cvtepi32_ps(_mm_setr_epi32(__x[0], __x[1], __x[2], __x[3])); \
    }

__FOUR_TO_FLOATS(pi16, __v4hi)
__FOUR_TO_FLOATS(pu16, __v4hu)
__FOUR_TO_FLOATS(pi8, __v8qs)
__FOUR_TO_FLOATS(pu8, __v8qu)

/* The older names, which follow the instructions. */
#define _m_empty _mm_empty
#define _m_from_int _mm_cvtsi32_si64
#define _m_to_int _mm_cvtsi64_si32
#define _m_from_int64 _mm_cvtsi64_m64
#define _m_to_int64 _mm_cvtm64_si64
#define _m_packsswb _mm_packs_pi16
#define _m_packssdw _mm_packs_pi32
#define _m_packuswb _mm_packs_pu16
#define _m_pand _mm_and_si64
#define _m_pandn _mm_andnot_si64
#define _m_por _mm_or_si64
#define _m_pxor _mm_xor_si64
#define _m_pmaddwd _mm_madd_pi16
#define _m_pmulhw _mm_mulhi_pi16
#define _m_pmulhuw _mm_mulhi_pu16
#define _m_pmullw _mm_mullo_pi16
#define _m_pmaxsw _mm_max_pi16
#define _m_pminsw _mm_min_pi16
#define _m_pmaxub _mm_max_pu8
#define _m_pminub _mm_min_pu8
#define _m_pavgb _mm_avg_pu8
#define _m_pavgw _mm_avg_pu16
#define _m_psadbw _mm_sad_pu8
#define _m_pshufw _mm_shuffle_pi16
#define _m_pextrw _mm_extract_pi16
#define _m_pinsrw _mm_insert_pi16
#define _m_pmovmskb _mm_movemask_pi8
#define _m_maskmovq _mm_maskmove_si64
#define _m_paddb _mm_add_pi8
#define _m_psubb _mm_sub_pi8
#define _m_pcmpeqb _mm_cmpeq_pi8
#define _m_pcmpgtb _mm_cmpgt_pi8
#define _m_punpcklbw _mm_unpacklo_pi8
#define _m_punpckhbw _mm_unpackhi_pi8
#define _m_paddsb _mm_adds_pi8
#define _m_paddusb _mm_adds_pu8
#define _m_psubsb _mm_subs_pi8
#define _m_psubusb _mm_subs_pu8
#define _m_paddw _mm_add_pi16
#define _m_psubw _mm_sub_pi16
#define _m_pcmpeqw _mm_cmpeq_pi16
#define _m_pcmpgtw _mm_cmpgt_pi16
#define _m_punpcklwd _mm_unpacklo_pi16
#define _m_punpckhwd _mm_unpackhi_pi16
#define _m_paddsw _mm_adds_pi16
#define _m_paddusw _mm_adds_pu16
#define _m_psubsw _mm_subs_pi16
#define _m_psubusw _mm_subs_pu16
#define _m_paddd _mm_add_pi32
#define _m_psubd _mm_sub_pi32
#define _m_pcmpeqd _mm_cmpeq_pi32
#define _m_pcmpgtd _mm_cmpgt_pi32
#define _m_punpckldq _mm_unpacklo_pi32
#define _m_punpckhdq _mm_unpackhi_pi32
#define _m_psllw _mm_sll_pi16
#define _m_psllwi _mm_slli_pi16
#define _m_psrlw _mm_srl_pi16
#define _m_psrlwi _mm_srli_pi16
#define _m_psraw _mm_sra_pi16
#define _m_psrawi _mm_srai_pi16
#define _m_pslld _mm_sll_pi32
#define _m_pslldi _mm_slli_pi32
#define _m_psrld _mm_srl_pi32
#define _m_psrldi _mm_srli_pi32
#define _m_psrad _mm_sra_pi32
#define _m_psradi _mm_srai_pi32
#define _m_psllq _mm_sll_si64
#define _m_psllqi _mm_slli_si64
#define _m_psrlq _mm_srl_si64
#define _m_psrlqi _mm_srli_si64
#define _mm_cvt_ps2pi _mm_cvtps_pi32
#define _mm_cvtt_ps2pi _mm_cvttps_pi32
#define _mm_cvt_pi2ps _mm_cvtpi32_ps

#endif
