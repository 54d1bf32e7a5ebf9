/* AVX-512's movements of data: loads and stores, broadcasts, permutations, and changes of lane width. */

#ifndef __X86_AVX512_MOVEMENT_H
#define __X86_AVX512_MOVEMENT_H

#include <__x86/avx512_arithmetic.h>

#pragma GCC push_options
#pragma GCC target("avx512f")

__LOAD_AND_STORE(_mm512_, ps, __m512, void, void)
__LOAD_AND_STORE(_mm512_, pd, __m512d, void, void)
__LOAD_AND_STORE(_mm512_, si512, __m512i, void, void)
__CASTS(_mm512_, 512)
#define _mm512_setzero _mm512_setzero_ps
#define _mm512_setzero_epi32 _mm512_setzero_si512
#define _mm512_undefined _mm512_undefined_ps
#define _mm512_undefined_epi32 _mm512_undefined_si512
#define _mm512_stream_load_si512 _mm512_load_si512

__SETTERS(_mm512_set_ps, _mm512_setr_ps, __m512, __v16sf, float, 16)
__SETTERS(_mm512_set_pd, _mm512_setr_pd, __m512d, __v8df, double, 8)
__SETTERS(_mm512_set_epi32, _mm512_setr_epi32, __m512i, __v16si, int, 16)
__SETTERS(_mm512_set_epi64, _mm512_setr_epi64, __m512i, __v8di, long long, 8)
__INTRINSIC __m512i _mm512_set_epi8(__PARAMETERS64(char, __e)) {
    return (__m512i)__extension__(__v64qi){ __REVERSED64(__e) };
}
__INTRINSIC __m512i _mm512_set_epi16(__PARAMETERS32(short, __e)) {
    return (__m512i)__extension__(__v32hi){ __REVERSED32(__e) };
}
__INTRINSIC __m512i _mm512_set4_epi32(__PARAMETERS4(int, __e)) {
    return __twice512i(__twice256i(_mm_setr_epi32(__REVERSED4(__e))));
}
__INTRINSIC __m512i _mm512_set4_epi64(__PARAMETERS4(long long, __e)) {
    return __twice512i(_mm256_setr_epi64x(__REVERSED4(__e)));
}
#define _mm512_setr4_epi32(a, b, c, d) _mm512_set4_epi32(d, c, b, a)
#define _mm512_setr4_epi64(a, b, c, d) _mm512_set4_epi64(d, c, b, a)
__INTRINSIC int _mm512_cvtsi512_si32(__m512i __a) { return ((__v16si)__a)[0]; }
__INTRINSIC float _mm512_cvtss_f32(__m512 __a) { return __a[0]; }
__INTRINSIC double _mm512_cvtsd_f64(__m512d __a) { return __a[0]; }

#define __BROADCASTS512(K, B, suffix, letter, half_set, Lane) \
    __WIDEN_SAME(512, K, set1_##suffix, half_set, Lane) \
    __MASKED_AS(512, K, B, suffix, set1_##suffix, (Lane __a), (__a)) \
    __WIDEN_SAME(512, K, broadcast##letter##_##suffix, broadcast##letter##_##suffix, __m128##K) \
    __MASKED_AS(512, K, B, suffix, broadcast##letter##_##suffix, (__m128##K __a), (__a))

__BROADCASTS512(i, 8, epi8, b, set1_epi8, char)
__BROADCASTS512(i, 16, epi16, w, set1_epi16, short)
__BROADCASTS512(i, 32, epi32, d, set1_epi32, int)
__BROADCASTS512(i, 64, epi64, q, set1_epi64x, long long)
__BROADCASTS512(, 32, ps, ss, set1_ps, float)
__BROADCASTS512(d, 64, pd, sd, set1_pd, double)

#define __CASTS512(K, kind) \
    __INTRINSIC __m256##K _mm512_cast##kind##512_##kind##256(__m512##K __a) { return __low512##K(__a); } \
    __INTRINSIC __m128##K _mm512_cast##kind##512_##kind##128(__m512##K __a) { return __low256##K(__low512##K(__a)); } \
    __INTRINSIC __m512##K _mm512_zext##kind##256_##kind##512(__m256##K __a) { \
        return __join512##K(__a, __extension__(__m256##K){ 0 }); \
    } \
    __INTRINSIC __m512##K _mm512_zext##kind##128_##kind##512(__m128##K __a) { \
        return _mm512_zext##kind##256_##kind##512(_mm256_zext##kind##128_##kind##256(__a)); \
    } \
    __INTRINSIC __m512##K _mm512_cast##kind##256_##kind##512(__m256##K __a) { \
        return _mm512_zext##kind##256_##kind##512(__a); \
    } \
    __INTRINSIC __m512##K _mm512_cast##kind##128_##kind##512(__m128##K __a) { \
        return _mm512_zext##kind##128_##kind##512(__a); \
    }

__CASTS512(i, si)
__CASTS512(, ps)
__CASTS512(d, pd)

/* Operations on quarters and halves, whose names give their shapes, such as i32x4 and i32x8. */
#define __PARTS(K, suffix, quarter, half) \
    __INTRINSIC __m256##K _mm512_extract##half##_##suffix(__m512##K __a, int __n) { \
        return __extract512##K(__a, __n); \
    } \
    __INTRINSIC __m128##K _mm256_extract##quarter##_##suffix(__m256##K __a, int __n) { \
        return __extract256##K(__a, __n); \
    } \
    __INTRINSIC __m128##K _mm512_extract##quarter##_##suffix(__m512##K __a, int __n) { \
        return __extract256##K(__extract512##K(__a, __n >> 1), __n); \
    } \
    __INTRINSIC __m512##K _mm512_insert##half(__m512##K __a, __m256##K __b, int __n) { \
        return __insert512##K(__a, __b, __n); \
    } \
    __INTRINSIC __m256##K _mm256_insert##quarter(__m256##K __a, __m128##K __b, int __n) { \
        return __insert256##K(__a, __b, __n); \
    } \
    __INTRINSIC __m512##K _mm512_insert##quarter(__m512##K __a, __m128##K __b, int __n) { \
        return __insert512##K(__a, __insert256##K(__extract512##K(__a, __n >> 1), __b, __n), __n >> 1); \
    } \
    __INTRINSIC __m512##K _mm512_broadcast_##half(__m256##K __a) { return __twice512##K(__a); } \
    __INTRINSIC __m256##K _mm256_broadcast_##quarter(__m128##K __a) { return __twice256##K(__a); } \
    __INTRINSIC __m512##K _mm512_broadcast_##quarter(__m128##K __a) { return __twice512##K(__twice256##K(__a)); } \
    __INTRINSIC __m256##K _mm256_shuffle_##quarter(__m256##K __a, __m256##K __b, int __n) { \
        return __join256##K(__extract256##K(__a, __n), __extract256##K(__b, __n >> 1)); \
    } \
    __INTRINSIC __m256##K __two_##quarter(__m512##K __a, int __n) { \
        return __join256##K(_mm512_extract##quarter##_##suffix(__a, __n), _mm512_extract##quarter##_##suffix(__a, \
            __n >> 2)); \
    } \
    __INTRINSIC __m512##K _mm512_shuffle_##quarter(__m512##K __a, __m512##K __b, int __n) { \
        return __join512##K(__two_##quarter(__a, __n), __two_##quarter(__b, __n >> 4)); \
    }

/* The masked forms of an operation whose name starts with _mm512_, but whose result has R bits. */
#define __MASKED_PART(R, K, B, suffix, name) \
    __WIDE __m##R##K _mm512_mask_##name(__m##R##K __kept, __mask##R##_##B __k, __m512##K __a, int __n) { \
        return __AT##R(mask_mov_##suffix)(__kept, __k, _mm512_##name(__a, __n)); \
    } \
    __WIDE __m##R##K _mm512_maskz_##name(__mask##R##_##B __k, __m512##K __a, int __n) { \
        return __AT##R(maskz_mov_##suffix)(__k, _mm512_##name(__a, __n)); \
    }
#define __MASKED_WITH_PART(K, B, suffix, name, Part) \
    __MASKED_AS(512, K, B, suffix, name, (__m512##K __a, Part __b, int __n), (__a, __b, __n))

#define __ALL_PARTS(K, B, suffix, quarter, half) \
    __PARTS(K, suffix, quarter, half) \
    __MASKED_PART(128, K, B, suffix, extract##quarter##_##suffix) \
    __MASKED_PART(256, K, B, suffix, extract##half##_##suffix) \
    __MASKED_WITH_PART(K, B, suffix, insert##quarter, __m128##K) \
    __MASKED_WITH_PART(K, B, suffix, insert##half, __m256##K) \
    __MASKED_WITH_PART(K, B, suffix, shuffle_##quarter, __m512##K) \
    __MASKED_AS(512, K, B, suffix, broadcast_##quarter, (__m128##K __a), (__a))

__ALL_PARTS(i, 32, epi32, i32x4, i32x8)
__ALL_PARTS(i, 64, epi64, i64x2, i64x4)
__ALL_PARTS(, 32, ps, f32x4, f32x8)
__ALL_PARTS(d, 64, pd, f64x2, f64x4)

#define _mm512_cvtps_ph(a, n) __extension__({ \
        __m512 __a512 = (a); \
        __join256i(_mm256_cvtps_ph(__low512(__a512), n), _mm256_cvtps_ph(__high512(__a512), n)); \
    })

/* Each lane has a bit for each lower lane that equals it. */
#define __CONFLICTS(W, B) \
    __INTRINSIC __m##W##i __AT##W(conflict_epi##B)(__m##W##i __a) __BY_LANE(__m##W##i, __epu##W##_##B, \
        __AT##W(movepi##B##_mask)((__m##W##i)((__epu##W##_##B)__a == ((__epu##W##_##B)__a)[__i])) & ((1 << __i) - 1)) \
    __MASKED1(W, B, conflict_epi##B)

__EVERY_WIDTH(__CONFLICTS, 32)
__EVERY_WIDTH(__CONFLICTS, 64)

#define __PERMUTATION_NAMES1(a) _MM_PERM_##a##A, _MM_PERM_##a##B, _MM_PERM_##a##C, _MM_PERM_##a##D
#define __PERMUTATION_NAMES2(a) \
    __PERMUTATION_NAMES1(a##A), __PERMUTATION_NAMES1(a##B), __PERMUTATION_NAMES1(a##C), __PERMUTATION_NAMES1(a##D)
#define __PERMUTATION_NAMES3(a) \
    __PERMUTATION_NAMES2(a##A), __PERMUTATION_NAMES2(a##B), __PERMUTATION_NAMES2(a##C), __PERMUTATION_NAMES2(a##D)

typedef enum { __PERMUTATION_NAMES3(A), __PERMUTATION_NAMES3(B), __PERMUTATION_NAMES3(C),
    __PERMUTATION_NAMES3(D) } _MM_PERM_ENUM;

#define _mm512_shuffle_epi32(a, n) __EACH1_512(i, _mm256_shuffle_epi32, a, n, n)
#define _mm512_shufflelo_epi16(a, n) __EACH1_512(i, _mm256_shufflelo_epi16, a, n, n)
#define _mm512_shufflehi_epi16(a, n) __EACH1_512(i, _mm256_shufflehi_epi16, a, n, n)
#define _mm512_permute_ps(a, n) __EACH1_512(, _mm256_permute_ps, a, n, n)
#define _mm512_permute_pd(a, n) __EACH1_512(d, _mm256_permute_pd, a, n, (n) >> 4)
#define _mm512_permutex_epi64(a, n) __EACH1_512(i, _mm256_permute4x64_epi64, a, n, n)
#define _mm512_permutex_pd(a, n) __EACH1_512(d, _mm256_permute4x64_pd, a, n, n)
#define _mm256_permutex_epi64 _mm256_permute4x64_epi64
#define _mm256_permutex_pd _mm256_permute4x64_pd
#define _mm512_shuffle_ps(a, b, n) __EACH2_512(, _mm256_shuffle_ps, a, b, n, n)
#define _mm512_shuffle_pd(a, b, n) __EACH2_512(d, _mm256_shuffle_pd, a, b, n, (n) >> 4)
#define _mm512_alignr_epi8(a, b, n) __EACH2_512(i, _mm256_alignr_epi8, a, b, n, n)
#define _mm512_mask_shuffle_epi32(kept, k, a, n) _mm512_mask_mov_epi32(kept, k, _mm512_shuffle_epi32(a, n))
#define _mm512_maskz_shuffle_epi32(k, a, n) _mm512_maskz_mov_epi32(k, _mm512_shuffle_epi32(a, n))
#define _mm512_mask_alignr_epi8(kept, k, a, b, n) _mm512_mask_mov_epi8(kept, k, _mm512_alignr_epi8(a, b, n))
#define _mm512_maskz_alignr_epi8(k, a, b, n) _mm512_maskz_mov_epi8(k, _mm512_alignr_epi8(a, b, n))

/* Runs `statement` for each lane __i that the mask __k selects, with __n counting those lanes. */
#define __FOR_SELECTED(W, B, statement) \
    int __i, __n = 0; \
    for (__i = 0; __i < W / B; __i++) \
        if (__k >> __i & 1) statement, __n++;

/* Memory is not touched for a lane that the mask leaves out. `index` is __i, or __n if memory has no gaps. */
#define __MASKED_LOAD(W, K, B, name, index) \
    __INTRINSIC __m##W##K __AT##W(mask_##name)(__m##W##K __kept, __mask##W##_##B __k, const void *__p) { \
        __epu##W##_##B __r = (__epu##W##_##B)__kept; \
        __FOR_SELECTED(W, B, __r[__i] = __ELEMENT(__UINT##B##_TYPE__, __p, index)) \
        return (__m##W##K)__r; \
    } \
    __INTRINSIC __m##W##K __AT##W(maskz_##name)(__mask##W##_##B __k, const void *__p) { \
        return __AT##W(mask_##name)(__extension__(__m##W##K){ 0 }, __k, __p); \
    }
#define __MASKED_STORE(W, K, B, name, index) \
    __INTRINSIC void __AT##W(mask_##name)(void *__p, __mask##W##_##B __k, __m##W##K __a) { \
        __FOR_SELECTED(W, B, __ELEMENT(__UINT##B##_TYPE__, __p, index) = ((__epu##W##_##B)__a)[__i]) \
    }

#define __LANE_MOVEMENTS(W, K, B, suffix) \
    __MASKED_LOAD(W, K, B, loadu_##suffix, __i) __MASKED_STORE(W, K, B, storeu_##suffix, __i) \
    __MASKED_LOAD(W, K, B, expandloadu_##suffix, __n) __MASKED_STORE(W, K, B, compressstoreu_##suffix, __n) \
    __INTRINSIC __m##W##K __AT##W(mask_compress_##suffix)(__m##W##K __kept, __mask##W##_##B __k, __m##W##K __a) { \
        __AT##W(mask_compressstoreu_##suffix)(&__kept, __k, __a); \
        return __kept; \
    } \
    __INTRINSIC __m##W##K __AT##W(maskz_compress_##suffix)(__mask##W##_##B __k, __m##W##K __a) { \
        return __AT##W(mask_compress_##suffix)(__extension__(__m##W##K){ 0 }, __k, __a); \
    } \
    __INTRINSIC __m##W##K __AT##W(mask_expand_##suffix)(__m##W##K __kept, __mask##W##_##B __k, __m##W##K __a) { \
        return __AT##W(mask_expandloadu_##suffix)(__kept, __k, &__a); \
    } \
    __INTRINSIC __m##W##K __AT##W(maskz_expand_##suffix)(__mask##W##_##B __k, __m##W##K __a) { \
        return __AT##W(maskz_expandloadu_##suffix)(__k, &__a); \
    } \
    __INTRINSIC __m##W##K __AT##W(permutex2var_##suffix)(__m##W##K __a, __m##W##i __indices, __m##W##K __b) \
        __BY_LANE(__m##W##K, __epu##W##_##B, (((__epu##W##_##B)__indices)[__i] & W / B ? (__epu##W##_##B)__b \
                  : (__epu##W##_##B)__a)[((__epu##W##_##B)__indices)[__i] & (W / B - 1)]) \
    __MASKED_IN_PLACE(W, K, B, suffix, permutex2var_##suffix, __m##W##i, __m##W##K)

#define __PERMUTATION(W, K, B, suffix) \
    __INTRINSIC __m##W##K __AT##W(permutexvar_##suffix)(__m##W##i __indices, __m##W##K __a) { \
        return __AT##W(permutex2var_##suffix)(__a, __indices, __a); \
    } \
    __MASKED_AS(W, K, B, suffix, permutexvar_##suffix, (__m##W##i __indices, __m##W##K __a), (__indices, __a))

#define __INTEGER_MOVEMENTS(W, B) \
    __LANE_MOVEMENTS(W, i, B, epi##B) \
    __INTRINSIC __m##W##i __AT##W(loadu_epi##B)(const void *__p) { return *(const __m##W##i_u *)__p; } \
    __INTRINSIC void __AT##W(storeu_epi##B)(void *__p, __m##W##i __a) { *(__m##W##i_u *)__p = __a; }

/* What only lanes of 32 and 64 bits have. */
#define __WORD_MOVEMENTS(W, K, B, suffix) \
    __MASKED_LOAD(W, K, B, load_##suffix, __i) __MASKED_STORE(W, K, B, store_##suffix, __i)
#define __INTEGER_WORD_MOVEMENTS(W, B) \
    __WORD_MOVEMENTS(W, i, B, epi##B) \
    __INTRINSIC __m##W##i __AT##W(load_epi##B)(const void *__p) { return *(const __m##W##i *)__p; } \
    __INTRINSIC void __AT##W(store_epi##B)(void *__p, __m##W##i __a) { *(__m##W##i *)__p = __a; } \
    __INTRINSIC __m##W##i __AT##W(alignr_epi##B)(__m##W##i __high, __m##W##i __low, int __n) { \
        __m##W##i __both[2] = { __low, __high }; \
        return __AT##W(loadu_epi8)((char *)__both + (__n & (W / B - 1)) * (B / 8)); \
    } \
    __MASKED_AS(W, i, B, epi##B, alignr_epi##B, (__m##W##i __a, __m##W##i __b, int __n), (__a, __b, __n))

__EVERY_SHAPE(__INTEGER_MOVEMENTS)
__EVERY_WIDTH(__LANE_MOVEMENTS, , 32, ps)
__EVERY_WIDTH(__LANE_MOVEMENTS, d, 64, pd)
__EVERY_WIDTH(__INTEGER_WORD_MOVEMENTS, 32)
__EVERY_WIDTH(__INTEGER_WORD_MOVEMENTS, 64)
__EVERY_WIDTH(__WORD_MOVEMENTS, , 32, ps)
__EVERY_WIDTH(__WORD_MOVEMENTS, d, 64, pd)
__EVERY_WIDTH(__PERMUTATION, i, 8, epi8)
__EVERY_WIDTH(__PERMUTATION, i, 16, epi16)
__PERMUTATION(256, i, 32, epi32) __PERMUTATION(256, i, 64, epi64) __PERMUTATION(256, , 32, ps) __PERMUTATION(256,
    d, 64, pd)
__PERMUTATION(512, i, 32, epi32) __PERMUTATION(512, i, 64, epi64) __PERMUTATION(512, , 32, ps) __PERMUTATION(512,
    d, 64, pd)

/* Each byte is the eight bits of its 64-bit lane of __b that start where __a says. */
__INTRINSIC __m128i _mm_multishift_epi64_epi8(__m128i __a, __m128i __b)
    __BY_LANE(__m128i, __v16qu, __rorq(__b[__i / 8], ((__v16qu)__a)[__i]))
__BINARY256(8, multishift_epi64_epi8)
__BINARY512(8, multishift_epi64_epi8)

/* Between memory and a vector of width W, through indices of width I in a vector of width IW. */
#define __GATHER512(W, K, B, suffix, I, IW) \
    __INTRINSIC __m##W##K _mm512_mask_i##I##gather_##suffix(__m##W##K __kept, __mask##W##_##B __k, \
        __m##IW##i __indices, \
                                                            const void *__base, int __scale) { \
        __epu##W##_##B __r = (__epu##W##_##B)__kept; \
        __FOR_SELECTED(W, B, __r[__i] = __INDEXED(__UINT##B##_TYPE__, __base, ((__epi##IW##_##I)__indices)[__i], \
            __scale)) \
        return (__m##W##K)__r; \
    } \
    __INTRINSIC __m##W##K _mm512_i##I##gather_##suffix(__m##IW##i __indices, const void *__base, int __scale) { \
        return _mm512_mask_i##I##gather_##suffix(__extension__(__m##W##K){ 0 }, -1, __indices, __base, __scale); \
    } \
    __INTRINSIC void _mm512_mask_i##I##scatter_##suffix(void *__base, __mask##W##_##B __k, __m##IW##i __indices, \
                                                        __m##W##K __a, int __scale) { \
        __FOR_SELECTED(W, B, __INDEXED(__UINT##B##_TYPE__, __base, ((__epi##IW##_##I)__indices)[__i], __scale) \
                             = ((__epu##W##_##B)__a)[__i]) \
    } \
    __INTRINSIC void _mm512_i##I##scatter_##suffix(void *__base, __m##IW##i __indices, __m##W##K __a, int __scale) { \
        _mm512_mask_i##I##scatter_##suffix(__base, -1, __indices, __a, __scale); \
    }

__GATHER512(512, i, 32, epi32, 32, 512) __GATHER512(256, i, 32, epi32, 64, 512)
__GATHER512(512, , 32, ps, 32, 512) __GATHER512(256, , 32, ps, 64, 512)
__GATHER512(512, i, 64, epi64, 32, 256) __GATHER512(512, i, 64, epi64, 64, 512)
__GATHER512(512, d, 64, pd, 32, 256) __GATHER512(512, d, 64, pd, 64, 512)

#define __DOUBLING512(B, name) \
    __WIDEN_AS(512, i, name, name, (__m256i __a), (__low256i(__a)), (__high256i(__a))) __MASKED_OF(512, B, name, \
        __m256i)
#define __SPREADING512(B, name, bytes) __WIDEN_EXTENSION(512, name, bytes) __MASKED_OF(512, B, name, __m128i)
#define __EXTENSIONS512(from) \
    __DOUBLING512(16, from##8_epi16) __DOUBLING512(32, from##16_epi32) __DOUBLING512(64, from##32_epi64) \
    __SPREADING512(32, from##8_epi32, 8) __SPREADING512(64, from##8_epi64, 4) __SPREADING512(64, from##16_epi64, 8)

__EXTENSIONS512(cvtepi)
__EXTENSIONS512(cvtepu)

/* From lanes of F bits to lanes of B bits in a vector of R bits, whose other lanes are zero. */
#define __NARROWING(W, F, B, R, name, value) \
    __INTRINSIC __m##R##i __AT##W(name##F##_epi##B)(__m##W##i __a) __BY_LANE(__m##R##i, __epu##R##_##B, \
        __i < W / F ? value : 0) \
    __INTRINSIC void __AT##W(mask_##name##F##_storeu_epi##B)(void *__p, __mask##W##_##F __k, __m##W##i __a) { \
        __AT##R(mask_storeu_epi##B)(__p, __k & (~0ULL >> (64 - W / F)), __AT##W(name##F##_epi##B)(__a)); \
    }
#define __NARROWINGS(W, F, B, R) \
    __NARROWING(W, F, B, R, cvtepi, ((__epu##W##_##F)__a)[__i]) \
    __NARROWING(W, F, B, R, cvtsepi, __CLAMPED(((__epi##W##_##F)__a)[__i], -__INT##B##_MAX__ - 1, __INT##B##_MAX__)) \
    __NARROWING(W, F, B, R, cvtusepi, __CLAMPED(((__epu##W##_##F)__a)[__i], 0, __UINT##B##_MAX__))
#define __HALVING(F, B) __NARROWINGS(128, F, B, 128) __NARROWINGS(256, F, B, 128) __NARROWINGS(512, F, B, 256)

__HALVING(16, 8)
__HALVING(32, 16)
__HALVING(64, 32)
__EVERY_WIDTH(__NARROWINGS, 32, 8, 128)
__EVERY_WIDTH(__NARROWINGS, 64, 8, 128)
__EVERY_WIDTH(__NARROWINGS, 64, 16, 128)

#pragma GCC pop_options

#endif
