/* What the table leaves out of SSE and SSE2, with the control register and the order of memory accesses. */

#ifndef __X86_SSE_H
#define __X86_SSE_H

#include <__x86/base.h>

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))

/* A comparison that the processor has only with its operands exchanged. */
#define __MIRRORED(T, S, name, mirror) \
    __INTRINSIC T _mm_cmp##name##_##S(T __a, T __b) { return _mm_move_##S(__a, _mm_cmp##mirror##_##S(__b, __a)); }

#define __EQUALITY(T, S, name, operator) \
    __INTRINSIC int _mm_comi##name##_##S(T __a, T __b) { return __a[0] operator __b[0]; } \
    __INTRINSIC int _mm_ucomi##name##_##S(T __a, T __b) { return __a[0] operator __b[0]; }

#define __ORDERING(T, S, name, operator, quietly) \
    __INTRINSIC int _mm_comi##name##_##S(T __a, T __b) { return __a[0] operator __b[0]; } \
    __INTRINSIC int _mm_ucomi##name##_##S(T __a, T __b) { return __builtin_##quietly(__a[0], __b[0]); }

#define __FLOAT_OPERATIONS(T, P, S, Lane, reversal) \
    __INTRINSIC T _mm_loadr_##P(const Lane *__p) { \
        T __a = _mm_load_##P(__p); \
        return _mm_shuffle_##P(__a, __a, reversal); \
    } \
    __INTRINSIC void _mm_storer_##P(Lane *__p, T __a) { _mm_store_##P(__p, _mm_shuffle_##P(__a, __a, reversal)); } \
    __INTRINSIC void _mm_store1_##P(Lane *__p, T __a) { _mm_store_##P(__p, _mm_shuffle_##P(__a, __a, 0)); } \
    __INTRINSIC void _mm_store_##P##1(Lane *__p, T __a) { _mm_store1_##P(__p, __a); } \
    __MIRRORED(T, S, gt, lt) \
    __MIRRORED(T, S, ge, le) \
    __MIRRORED(T, S, ngt, nlt) \
    __MIRRORED(T, S, nge, nle) \
    __EQUALITY(T, S, eq, ==) \
    __EQUALITY(T, S, neq, !=) \
    __ORDERING(T, S, lt, <, isless) \
    __ORDERING(T, S, le, <=, islessequal) \
    __ORDERING(T, S, gt, >, isgreater) \
    __ORDERING(T, S, ge, >=, isgreaterequal)

__FLOAT_OPERATIONS(__m128, ps, ss, float, 0x1b)
__FLOAT_OPERATIONS(__m128d, pd, sd, double, 1)

#define _MM_TRANSPOSE4_PS(a, b, c, d) do { \
        __m128 __ab_low = _mm_unpacklo_ps(a, b), __ab_high = _mm_unpackhi_ps(a, b); \
        __m128 __cd_low = _mm_unpacklo_ps(c, d), __cd_high = _mm_unpackhi_ps(c, d); \
        (a) = _mm_movelh_ps(__ab_low, __cd_low); \
        (b) = _mm_movehl_ps(__cd_low, __ab_low); \
        (c) = _mm_movelh_ps(__ab_high, __cd_high); \
        (d) = _mm_movehl_ps(__cd_high, __ab_high); \
    } while (0)

__INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__p) { return _mm_move_sd(__a, _mm_load_sd(__p)); }
__INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__p) { return _mm_unpacklo_pd(__a, _mm_load_sd(__p)); }
__INTRINSIC void _mm_storeh_pd(double *__p, __m128d __a) { _mm_store_sd(__p, _mm_unpackhi_pd(__a, __a)); }

__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
    __asm__ __volatile__(__ATT "maskmovdqu %1, %0" : : "x"(__a), "x"(__mask), "D"(__p) : "memory");
}

enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };

#define _mm_prefetch(address, hint) __builtin_prefetch(address, (hint) >> 2 & 1, (hint) & 3)
__INTRINSIC void _mm_clflush(const void *__p) { __asm__ __volatile__(__ATT "clflush (%0)" : : "r"(__p) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __asm__ __volatile__("lfence" : : : "memory"); }
__INTRINSIC void _mm_sfence(void) { __asm__ __volatile__("sfence" : : : "memory"); }
__INTRINSIC void _mm_mfence(void) { __asm__ __volatile__("mfence" : : : "memory"); }
__INTRINSIC void _mm_pause(void) { __asm__ __volatile__("pause" : : : "memory"); }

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
