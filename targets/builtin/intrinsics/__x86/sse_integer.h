/* The integer operations of SSE2, and those on caches and the order of memory accesses. */

#ifndef __X86_SSE_INTEGER_H
#define __X86_SSE_INTEGER_H

#include <__x86/base.h>

__LOAD_AND_STORE(_mm_, si128, __m128i, __m128i, __m128i_u)
__SETTERS(_mm_set_epi8, _mm_setr_epi8, __m128i, __v16qi, char, 16)
__SETTERS(_mm_set_epi16, _mm_setr_epi16, __m128i, __v8hi, short, 8)
__SETTERS(_mm_set_epi32, _mm_setr_epi32, __m128i, __v4si, int, 4)
__INTRINSIC __m128i _mm_set_epi64x(long long __high, long long __low) {
    return __extension__(__m128i){ __low, __high };
}
__INTRINSIC __m128i _mm_set1_epi8(char __a) { return (__m128i)__SIMD(__v16qi, "splat", __a); }
__INTRINSIC __m128i _mm_set1_epi16(short __a) { return (__m128i)__SIMD(__v8hi, "splat", __a); }
__INTRINSIC __m128i _mm_set1_epi32(int __a) { return (__m128i)__SIMD(__v4si, "splat", __a); }
__INTRINSIC __m128i _mm_set1_epi64x(long long __a) { return __SIMD(__m128i, "splat", __a); }

__INTRINSIC __m128i _mm_cvtsi32_si128(int __a) { return (__m128i)__SIMD(__v4si, "scalar_to_vector", __a); }
__INTRINSIC __m128i _mm_cvtsi64_si128(long long __a) { return __SIMD(__m128i, "scalar_to_vector", __a); }
__INTRINSIC int _mm_cvtsi128_si32(__m128i __a) { return ((__v4si)__a)[0]; }
__INTRINSIC long long _mm_cvtsi128_si64(__m128i __a) { return __a[0]; }
__INTRINSIC __m128i _mm_move_epi64(__m128i __a) { return _mm_cvtsi64_si128(__a[0]); }
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64

#define __PARTIAL_ACCESS(bits, Scalar) \
    typedef Scalar __unaligned##bits __attribute__((__may_alias__, __aligned__(1))); \
    __INTRINSIC __m128i _mm_loadu_si##bits(const void *__p) { \
        return _mm_cvtsi64_si128(*(const __unaligned##bits *)__p); \
    } \
    __INTRINSIC void _mm_storeu_si##bits(void *__p, __m128i __a) { *(__unaligned##bits *)__p = __a[0]; }

__PARTIAL_ACCESS(16, unsigned short)
__PARTIAL_ACCESS(32, unsigned)
__PARTIAL_ACCESS(64, unsigned long long)
__INTRINSIC __m128i _mm_loadl_epi64(const __m128i_u *__p) { return _mm_loadu_si64(__p); }
__INTRINSIC void _mm_storel_epi64(__m128i_u *__p, __m128i __a) { _mm_storeu_si64(__p, __a); }
__INTRINSIC void _mm_stream_si32(int *__p, int __a) { *(__unaligned32 *)__p = __a; }
__INTRINSIC void _mm_stream_si64(long long *__p, long long __a) { *(__unaligned64 *)__p = __a; }

__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
    int __i;
    for (__i = 0; __i < 16; __i++)
        if (((__v16qs)__mask)[__i] < 0) __p[__i] = ((__v16qi)__a)[__i];
}

__INTRINSIC __m128i _mm_and_si128(__m128i __a, __m128i __b) { return __a & __b; }
__INTRINSIC __m128i _mm_andnot_si128(__m128i __a, __m128i __b) { return ~__a & __b; }
__INTRINSIC __m128i _mm_or_si128(__m128i __a, __m128i __b) { return __a | __b; }
__INTRINSIC __m128i _mm_xor_si128(__m128i __a, __m128i __b) { return __a ^ __b; }

#define __WRAPPING(bits, V) \
    __INTRINSIC __BINARY(_mm_add_epi##bits, V, __x + __y) \
    __INTRINSIC __BINARY(_mm_sub_epi##bits, V, __x - __y)

#define __SATURATING(bits, V) \
    __INTRINSIC __BINARY_SIMD(_mm_adds_epi##bits, V, "sadd_sat") \
    __INTRINSIC __BINARY_SIMD(_mm_adds_epu##bits, V, "uadd_sat") \
    __INTRINSIC __BINARY_SIMD(_mm_subs_epi##bits, V, "ssub_sat") \
    __INTRINSIC __BINARY_SIMD(_mm_subs_epu##bits, V, "usub_sat") \
    __INTRINSIC __BINARY_SIMD(_mm_avg_epu##bits, V, "avg_round")

#define __COMPARING(bits, V) \
    __INTRINSIC __BINARY(_mm_cmpeq_epi##bits, V, __x == __y) \
    __INTRINSIC __BINARY(_mm_cmpgt_epi##bits, V, __x > __y) \
    __INTRINSIC __BINARY(_mm_cmplt_epi##bits, V, __x < __y)

#define __EXTREMES(suffix, V, sign) \
    __INTRINSIC __BINARY_SIMD(_mm_min_##suffix, V, sign "min") \
    __INTRINSIC __BINARY_SIMD(_mm_max_##suffix, V, sign "max")

__WRAPPING(8, __v16qu)
__WRAPPING(16, __v8hu)
__WRAPPING(32, __v4su)
__WRAPPING(64, __v2du)
__SATURATING(8, __v16qu)
__SATURATING(16, __v8hu)
__COMPARING(8, __v16qs)
__COMPARING(16, __v8hi)
__COMPARING(32, __v4si)
__EXTREMES(epu8, __v16qu, "u")
__EXTREMES(epi16, __v8hi, "s")

/* A count beyond the lane's width shifts everything out. */
#define __SHIFT_BY_VECTOR(name, bits) \
    __INTRINSIC __m128i _mm_##name##_epi##bits(__m128i __a, __m128i __count) { \
        return _mm_##name##i_epi##bits(__a, (unsigned long long)__count[0] < bits ? (int)__count[0] : bits); \
    }
#define __LOGICAL_SHIFT(name, bits, V, operator) \
    __INTRINSIC __m128i _mm_##name##i_epi##bits(__m128i __a, int __count) { \
        return (unsigned)__count < bits ? (__m128i)((V)__a operator __count) : _mm_setzero_si128(); \
    } \
    __SHIFT_BY_VECTOR(name, bits)
#define __ARITHMETIC_SHIFT(bits, V) \
    __INTRINSIC __m128i _mm_srai_epi##bits(__m128i __a, int __count) { \
        return (__m128i)((V)__a >> ((unsigned)__count < bits ? __count : bits - 1)); \
    } \
    __SHIFT_BY_VECTOR(sra, bits)

__LOGICAL_SHIFT(sll, 16, __v8hu, <<)
__LOGICAL_SHIFT(sll, 32, __v4su, <<)
__LOGICAL_SHIFT(sll, 64, __v2du, <<)
__LOGICAL_SHIFT(srl, 16, __v8hu, >>)
__LOGICAL_SHIFT(srl, 32, __v4su, >>)
__LOGICAL_SHIFT(srl, 64, __v2du, >>)
__ARITHMETIC_SHIFT(16, __v8hi)
__ARITHMETIC_SHIFT(32, __v4si)

#define __INTERLEAVED1(lanes, n) n, lanes + n
#define __INTERLEAVED2(lanes, n) __INTERLEAVED1(lanes, n), __INTERLEAVED1(lanes, n + 1)
#define __INTERLEAVED4(lanes, n) __INTERLEAVED2(lanes, n), __INTERLEAVED2(lanes, n + 2)
#define __INTERLEAVED8(lanes, n) __INTERLEAVED4(lanes, n), __INTERLEAVED4(lanes, n + 4)
#define __UNPACKING(bits, V, half) \
    __INTRINSIC __BINARY(_mm_unpacklo_epi##bits, V, __builtin_shufflevector(__x, __y, __INTERLEAVED##half(2 * half, \
        0))) \
    __INTRINSIC __BINARY(_mm_unpackhi_epi##bits, V, __builtin_shufflevector(__x, __y, __INTERLEAVED##half(2 * half, \
        half)))

__UNPACKING(8, __v16qi, 8)
__UNPACKING(16, __v8hi, 4)
__UNPACKING(32, __v4si, 2)
__UNPACKING(64, __v2di, 1)

__INTRINSIC __BINARY(_mm_packs_epi16, __v8hi, __SIMD(__v16qs, "snarrow", __x, __y))
__INTRINSIC __BINARY(_mm_packs_epi32, __v4si, __SIMD(__v8hi, "snarrow", __x, __y))
__INTRINSIC __BINARY(_mm_packus_epi16, __v8hi, __SIMD(__v16qu, "unarrow", __x, __y))

/* Cranelift shuffles bytes only with SSSE3, so a distance that is not constant takes 64-bit shifts. */
__INTRINSIC __m128i _mm_bslli_si128(__m128i __a, int __bytes) {
    if (__builtin_constant_p(__bytes)) {
        __asm__(__ATT "pslldq %1, %0" : "+x"(__a) : "i"(__bytes & 255));
        return __a;
    }
    __m128i __carried = _mm_unpacklo_epi64(_mm_setzero_si128(), __a);
    int __bits = (__bytes & 255) * 8;
    if (__bits >= 64) return _mm_slli_epi64(__carried, __bits - 64);
    return _mm_slli_epi64(__a, __bits) | _mm_srli_epi64(__carried, 64 - __bits);
}

__INTRINSIC __m128i _mm_bsrli_si128(__m128i __a, int __bytes) {
    if (__builtin_constant_p(__bytes)) {
        __asm__(__ATT "psrldq %1, %0" : "+x"(__a) : "i"(__bytes & 255));
        return __a;
    }
    __m128i __carried = _mm_unpackhi_epi64(__a, _mm_setzero_si128());
    int __bits = (__bytes & 255) * 8;
    if (__bits >= 64) return _mm_srli_epi64(__carried, __bits - 64);
    return _mm_srli_epi64(__a, __bits) | _mm_slli_epi64(__carried, 64 - __bits);
}

__INTRINSIC __m128i _mm_slli_si128(__m128i __a, int __bytes) { return _mm_bslli_si128(__a, __bytes); }
__INTRINSIC __m128i _mm_srli_si128(__m128i __a, int __bytes) { return _mm_bsrli_si128(__a, __bytes); }

#define _mm_shuffle_epi32(a, n) __SHUFFLE1(__m128i, __v4si, a, __CHOSEN4(0, n))
#define _mm_shufflelo_epi16(a, n) __SHUFFLE1(__m128i, __v8hi, a, __CHOSEN4(0, n), 4, 5, 6, 7)
#define _mm_shufflehi_epi16(a, n) __SHUFFLE1(__m128i, __v8hi, a, 0, 1, 2, 3, __CHOSEN4(4, n))
#define _mm_extract_epi16(a, index) ((int)__EXTRACT(__m128i, __v8hu, a, index))
#define _mm_insert_epi16(a, value, index) __INSERT(__m128i, __v8hi, a, value, index)

__INTRINSIC int _mm_movemask_epi8(__m128i __a) { return __SIMD(int, "vhigh_bits", (__v16qi)__a); }

/* The full products of half of the lanes, in the form for which Cranelift picks a widening multiplication. */
#define __PRODUCTS(Wide, widen, x, y) __SIMD(Wide, "imul", __SIMD(Wide, widen, x), __SIMD(Wide, widen, y))
#define __EVEN_PRODUCTS(sign) __PRODUCTS(__v2di, sign "widen_low", __builtin_shufflevector(__x, __x, 0, 2, 0, 2), \
                                         __builtin_shufflevector(__y, __y, 0, 2, 0, 2))

__INTRINSIC __BINARY(_mm_mullo_epi16, __v8hu, __x * __y)
__INTRINSIC __BINARY_ASM(_mm_mulhi_epi16, __m128i, "pmulhw")
__INTRINSIC __BINARY_ASM(_mm_mulhi_epu16, __m128i, "pmulhuw")
__INTRINSIC __BINARY_ASM(_mm_mul_epu32, __m128i, "pmuludq")
__INTRINSIC __BINARY(_mm_madd_epi16, __v8hi, __SIMD(__v4si, "iadd_pairwise", __PRODUCTS(__v4si, "swiden_low", __x, __y),
                                                    __PRODUCTS(__v4si, "swiden_high", __x, __y)))

__INTRINSIC __BINARY_ASM(_mm_sad_epu8, __m128i, "psadbw")

enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };

#define _mm_prefetch(address, hint) __builtin_prefetch(address, (hint) >> 2 & 1, (hint) & 3)
__INTRINSIC void _mm_clflush(const void *__p) { __asm__ __volatile__(__ATT "clflush (%0)" : : "r"(__p) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __asm__ __volatile__("lfence" : : : "memory"); }
__INTRINSIC void _mm_sfence(void) { __asm__ __volatile__("sfence" : : : "memory"); }
__INTRINSIC void _mm_mfence(void) { __asm__ __volatile__("mfence" : : : "memory"); }
__INTRINSIC void _mm_pause(void) { __asm__ __volatile__("pause" : : : "memory"); }

#endif
