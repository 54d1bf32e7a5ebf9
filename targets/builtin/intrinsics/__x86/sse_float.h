/* The floating-point operations of SSE and SSE2, and the control register. */

#ifndef __X86_SSE_FLOAT_H
#define __X86_SSE_FLOAT_H

#include <__x86/base.h>

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))

__LOAD_AND_STORE(_mm_, ps, __m128, float, float)
__LOAD_AND_STORE(_mm_, pd, __m128d, double, double)
__SETTERS(_mm_set_ps, _mm_setr_ps, __m128, __v4sf, float, 4)
__SETTERS(_mm_set_pd, _mm_setr_pd, __m128d, __v2df, double, 2)
__CASTS(_mm_, 128)

/* The lowest lane, with zeros above it. A scalar form computes on these, so that the upper lanes raise no exceptions. */
#define __LOWEST(S, a) _mm_set_##S((a)[0])

/* An operation on all lanes, and its form that changes only the lowest. */
#define __PACKED_AND_SCALAR(T, P, S, name, value) \
    __INTRINSIC T _mm_##name##_##P(T __a, T __b) { return (T)(value); } \
    __INTRINSIC T _mm_##name##_##S(T __a, T __b) { \
        return _mm_move_##S(__a, _mm_##name##_##P(__LOWEST(S, __a), __LOWEST(S, __b))); \
    }

#define __ARITHMETIC(T, P, S, name, operator) \
    __INTRINSIC T _mm_##name##_##P(T __a, T __b) { return __a operator __b; } \
    __INTRINSIC T _mm_##name##_##S(T __a, T __b) { __a[0] = __a[0] operator __b[0]; return __a; }

#define __EXTREME(T, P, S, name, operator) \
    __INTRINSIC T _mm_##name##_##P(T __a, T __b) { return __SELECT(T, __a operator __b, __a, __b); } \
    __INTRINSIC T _mm_##name##_##S(T __a, T __b) { \
        __typeof__(__a[0]) __x = __a[0], __y = __b[0]; \
        __a[0] = __x operator __y ? __x : __y; \
        return __a; \
    }

#define __RELATION(T, P, S, name, operator) \
    __PACKED_AND_SCALAR(T, P, S, cmp##name, __a operator __b) \
    __INTRINSIC int _mm_comi##name##_##S(T __a, T __b) { return __a[0] operator __b[0]; }

#define __EQUALITY(T, P, S, name, operator) \
    __RELATION(T, P, S, name, operator) \
    __INTRINSIC int _mm_ucomi##name##_##S(T __a, T __b) { return __a[0] operator __b[0]; }

#define __ORDERING(T, P, S, name, operator, quietly) \
    __RELATION(T, P, S, name, operator) \
    __INTRINSIC int _mm_ucomi##name##_##S(T __a, T __b) { return __builtin_##quietly(__a[0], __b[0]); } \
    __PACKED_AND_SCALAR(T, P, S, cmpn##name, ~(__a operator __b))

#define __FLOAT_OPERATIONS(T, P, S, Lane, Bits) \
    __INTRINSIC T _mm_move_##S(T __a, T __b) { __a[0] = __b[0]; return __a; } \
    __INTRINSIC T _mm_set_##S(Lane __a) { return __extension__(T){ __a }; } \
    __INTRINSIC T _mm_set1_##P(Lane __a) { return __SIMD(T, "splat", __a); } \
    __INTRINSIC T _mm_set_##P##1(Lane __a) { return _mm_set1_##P(__a); } \
    __INTRINSIC T _mm_load_##S(const Lane *__p) { \
        Lane __a; \
        __builtin_memcpy(&__a, __p, sizeof __a); \
        return _mm_set_##S(__a); \
    } \
    __INTRINSIC T _mm_load1_##P(const Lane *__p) { return _mm_set1_##P(_mm_load_##S(__p)[0]); } \
    __INTRINSIC T _mm_load_##P##1(const Lane *__p) { return _mm_load1_##P(__p); } \
    __INTRINSIC void _mm_store_##S(Lane *__p, T __a) { \
        Lane __low = __a[0]; \
        __builtin_memcpy(__p, &__low, sizeof __low); \
    } \
    __INTRINSIC void _mm_store1_##P(Lane *__p, T __a) { *(T *)__p = _mm_set1_##P(__a[0]); } \
    __INTRINSIC void _mm_store_##P##1(Lane *__p, T __a) { _mm_store1_##P(__p, __a); } \
    __INTRINSIC T _mm_and_##P(T __a, T __b) { return (T)((Bits)__a & (Bits)__b); } \
    __INTRINSIC T _mm_andnot_##P(T __a, T __b) { return (T)(~(Bits)__a & (Bits)__b); } \
    __INTRINSIC T _mm_or_##P(T __a, T __b) { return (T)((Bits)__a | (Bits)__b); } \
    __INTRINSIC T _mm_xor_##P(T __a, T __b) { return (T)((Bits)__a ^ (Bits)__b); } \
    __INTRINSIC T _mm_sqrt_##P(T __a) { return __SIMD(T, "sqrt", __a); } \
    __INTRINSIC int _mm_movemask_##P(T __a) { return __SIMD(int, "vhigh_bits", (Bits)__a); } \
    __ARITHMETIC(T, P, S, add, +) \
    __ARITHMETIC(T, P, S, sub, -) \
    __ARITHMETIC(T, P, S, mul, *) \
    __ARITHMETIC(T, P, S, div, /) \
    __EQUALITY(T, P, S, eq, ==) \
    __EQUALITY(T, P, S, neq, !=) \
    __ORDERING(T, P, S, lt, <, isless) \
    __ORDERING(T, P, S, le, <=, islessequal) \
    __ORDERING(T, P, S, gt, >, isgreater) \
    __ORDERING(T, P, S, ge, >=, isgreaterequal) \
    __PACKED_AND_SCALAR(T, P, S, cmpord, (__a == __a) & (__b == __b)) \
    __PACKED_AND_SCALAR(T, P, S, cmpunord, (__a != __a) | (__b != __b)) \
    __EXTREME(T, P, S, min, <) \
    __EXTREME(T, P, S, max, >)

__FLOAT_OPERATIONS(__m128, ps, ss, float, __v4si)
__FLOAT_OPERATIONS(__m128d, pd, sd, double, __v2di)

__INTRINSIC __m128 _mm_sqrt_ss(__m128 __a) { __a[0] = __SIMD(float, "sqrt", __a[0]); return __a; }
__INTRINSIC __m128d _mm_sqrt_sd(__m128d __a, __m128d __b) { __a[0] = __SIMD(double, "sqrt", __b[0]); return __a; }
__INTRINSIC __UNARY_ASM(_mm_rcp_ps, __m128, __m128, "rcpps")
__INTRINSIC __UNARY_ASM(_mm_rsqrt_ps, __m128, __m128, "rsqrtps")
__INTRINSIC __m128 _mm_rcp_ss(__m128 __a) { return _mm_move_ss(__a, _mm_rcp_ps(__a)); }
__INTRINSIC __m128 _mm_rsqrt_ss(__m128 __a) { return _mm_move_ss(__a, _mm_rsqrt_ps(__a)); }

#define _mm_shuffle_ps(a, b, n) \
    __SHUFFLE2(__m128, __v4sf, a, b, (n) & 3, (n) >> 2 & 3, 4 + ((n) >> 4 & 3), 4 + ((n) >> 6 & 3))
#define _mm_shuffle_pd(a, b, n) __SHUFFLE2(__m128d, __v2df, a, b, (n) & 1, 2 + ((n) >> 1 & 1))

__INTRINSIC __m128 _mm_unpacklo_ps(__m128 __a, __m128 __b) { return __builtin_shufflevector(__a, __b, 0, 4, 1, 5); }
__INTRINSIC __m128 _mm_unpackhi_ps(__m128 __a, __m128 __b) { return __builtin_shufflevector(__a, __b, 2, 6, 3, 7); }
__INTRINSIC __m128 _mm_movelh_ps(__m128 __a, __m128 __b) { return __builtin_shufflevector(__a, __b, 0, 1, 4, 5); }
__INTRINSIC __m128 _mm_movehl_ps(__m128 __a, __m128 __b) { return __builtin_shufflevector(__b, __a, 2, 3, 6, 7); }
__INTRINSIC __m128d _mm_unpacklo_pd(__m128d __a, __m128d __b) { return __builtin_shufflevector(__a, __b, 0, 2); }
__INTRINSIC __m128d _mm_unpackhi_pd(__m128d __a, __m128d __b) { return __builtin_shufflevector(__a, __b, 1, 3); }

#define _MM_TRANSPOSE4_PS(a, b, c, d) do { \
        __m128 __ab_low = _mm_unpacklo_ps(a, b), __ab_high = _mm_unpackhi_ps(a, b); \
        __m128 __cd_low = _mm_unpacklo_ps(c, d), __cd_high = _mm_unpackhi_ps(c, d); \
        (a) = _mm_movelh_ps(__ab_low, __cd_low); \
        (b) = _mm_movehl_ps(__cd_low, __ab_low); \
        (c) = _mm_movelh_ps(__ab_high, __cd_high); \
        (d) = _mm_movehl_ps(__cd_high, __ab_high); \
    } while (0)

__INTRINSIC __m128 _mm_loadr_ps(const float *__p) { return __SHUFFLE1(__m128, __v4sf, _mm_load_ps(__p), 3, 2, 1, 0); }
__INTRINSIC __m128d _mm_loadr_pd(const double *__p) { return __SHUFFLE1(__m128d, __v2df, _mm_load_pd(__p), 1, 0); }
__INTRINSIC void _mm_storer_ps(float *__p, __m128 __a) { _mm_store_ps(__p, _mm_shuffle_ps(__a, __a, 0x1b)); }
__INTRINSIC void _mm_storer_pd(double *__p, __m128d __a) { _mm_store_pd(__p, _mm_shuffle_pd(__a, __a, 1)); }
__INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__p) { return _mm_move_sd(__a, _mm_load_sd(__p)); }
__INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__p) { return _mm_unpacklo_pd(__a, _mm_load_sd(__p)); }
__INTRINSIC void _mm_storel_pd(double *__p, __m128d __a) { _mm_store_sd(__p, __a); }
__INTRINSIC void _mm_storeh_pd(double *__p, __m128d __a) { _mm_store_sd(__p, _mm_unpackhi_pd(__a, __a)); }

/* Conversions to integers are assembly, since C gives no result for a value out of range. */
#define __TO_INTEGER(name, To, From, instruction) __INTRINSIC To name(From __a) { \
        To __r; \
        __asm__ __volatile__(__ATT instruction " %1, %0" : "=r"(__r) : "x"(__a)); \
        return __r; \
    }

#define __SCALAR_CONVERSIONS(T, S) \
    __TO_INTEGER(_mm_cvt##S##_si32, int, T, "cvt" #S "2si") \
    __TO_INTEGER(_mm_cvt##S##_si64, long long, T, "cvt" #S "2si") \
    __TO_INTEGER(_mm_cvtt##S##_si32, int, T, "cvtt" #S "2si") \
    __TO_INTEGER(_mm_cvtt##S##_si64, long long, T, "cvtt" #S "2si") \
    __INTRINSIC T _mm_cvtsi32_##S(T __a, int __b) { __a[0] = __b; return __a; } \
    __INTRINSIC T _mm_cvtsi64_##S(T __a, long long __b) { __a[0] = __b; return __a; }

__SCALAR_CONVERSIONS(__m128, ss)
__SCALAR_CONVERSIONS(__m128d, sd)
#define _mm_cvt_ss2si _mm_cvtss_si32
#define _mm_cvtt_ss2si _mm_cvttss_si32
#define _mm_cvt_si2ss _mm_cvtsi32_ss
#define _mm_cvtss_si64x _mm_cvtss_si64
#define _mm_cvtsd_si64x _mm_cvtsd_si64
#define _mm_cvttss_si64x _mm_cvttss_si64
#define _mm_cvttsd_si64x _mm_cvttsd_si64
#define _mm_cvtsi64x_ss _mm_cvtsi64_ss
#define _mm_cvtsi64x_sd _mm_cvtsi64_sd

__INTRINSIC float _mm_cvtss_f32(__m128 __a) { return __a[0]; }
__INTRINSIC double _mm_cvtsd_f64(__m128d __a) { return __a[0]; }
__INTRINSIC __m128 _mm_cvtsd_ss(__m128 __a, __m128d __b) { __a[0] = __b[0]; return __a; }
__INTRINSIC __m128d _mm_cvtss_sd(__m128d __a, __m128 __b) { __a[0] = __b[0]; return __a; }
__INTRINSIC __m128 _mm_cvtpd_ps(__m128d __a) { return __SIMD(__m128, "fvdemote", __a); }
__INTRINSIC __m128d _mm_cvtps_pd(__m128 __a) { return __SIMD(__m128d, "fvpromote_low", __a); }
__INTRINSIC __m128 _mm_cvtepi32_ps(__m128i __a) { return __builtin_convertvector((__v4si)__a, __m128); }
__INTRINSIC __m128d _mm_cvtepi32_pd(__m128i __a) { return _mm_setr_pd(((__v4si)__a)[0], ((__v4si)__a)[1]); }
__INTRINSIC __m128i _mm_cvttps_epi32(__m128 __a) { return (__m128i)__SIMD(__v4si, "x86_cvtt2dq", __a); }
__INTRINSIC __UNARY_ASM(_mm_cvttpd_epi32, __m128i, __m128d, "cvttpd2dq")

/* Volatile, because the result depends on the rounding mode. */
#define __ROUNDED_TO_INTEGERS(name, From, instruction) __INTRINSIC __m128i name(From __a) { \
        __m128i __r; \
        __asm__ __volatile__(__ATT instruction " %1, %0" : "=x"(__r) : "x"(__a)); \
        return __r; \
    }

__ROUNDED_TO_INTEGERS(_mm_cvtps_epi32, __m128, "cvtps2dq")
__ROUNDED_TO_INTEGERS(_mm_cvtpd_epi32, __m128d, "cvtpd2dq")

__INTRINSIC unsigned _mm_getcsr(void) {
    unsigned __bits;
    __asm__ __volatile__(__ATT "stmxcsr %0" : "=m"(__bits));
    return __bits;
}

__INTRINSIC void _mm_setcsr(unsigned __bits) { __asm__ __volatile__(__ATT "ldmxcsr %0" : : "m"(__bits)); }

#define _MM_EXCEPT_INVALID 0x0001
#define _MM_EXCEPT_DENORM 0x0002
#define _MM_EXCEPT_DIV_ZERO 0x0004
#define _MM_EXCEPT_OVERFLOW 0x0008
#define _MM_EXCEPT_UNDERFLOW 0x0010
#define _MM_EXCEPT_INEXACT 0x0020
#define _MM_EXCEPT_MASK 0x003f
#define _MM_MASK_INVALID 0x0080
#define _MM_MASK_DENORM 0x0100
#define _MM_MASK_DIV_ZERO 0x0200
#define _MM_MASK_OVERFLOW 0x0400
#define _MM_MASK_UNDERFLOW 0x0800
#define _MM_MASK_INEXACT 0x1000
#define _MM_MASK_MASK 0x1f80
#define _MM_ROUND_NEAREST 0x0000
#define _MM_ROUND_DOWN 0x2000
#define _MM_ROUND_UP 0x4000
#define _MM_ROUND_TOWARD_ZERO 0x6000
#define _MM_ROUND_MASK 0x6000
#define _MM_FLUSH_ZERO_OFF 0x0000
#define _MM_FLUSH_ZERO_ON 0x8000
#define _MM_FLUSH_ZERO_MASK 0x8000

#define __SET_CSR_FIELD(mask, value) _mm_setcsr((_mm_getcsr() & ~(mask)) | (value))
#define _MM_GET_EXCEPTION_STATE() (_mm_getcsr() & _MM_EXCEPT_MASK)
#define _MM_GET_EXCEPTION_MASK() (_mm_getcsr() & _MM_MASK_MASK)
#define _MM_GET_ROUNDING_MODE() (_mm_getcsr() & _MM_ROUND_MASK)
#define _MM_GET_FLUSH_ZERO_MODE() (_mm_getcsr() & _MM_FLUSH_ZERO_MASK)
#define _MM_SET_EXCEPTION_STATE(value) __SET_CSR_FIELD(_MM_EXCEPT_MASK, value)
#define _MM_SET_EXCEPTION_MASK(value) __SET_CSR_FIELD(_MM_MASK_MASK, value)
#define _MM_SET_ROUNDING_MODE(value) __SET_CSR_FIELD(_MM_ROUND_MASK, value)
#define _MM_SET_FLUSH_ZERO_MODE(value) __SET_CSR_FIELD(_MM_FLUSH_ZERO_MASK, value)

#endif
