/* AVX2 */

#ifndef __X86_AVX2_H
#define __X86_AVX2_H

#include <__x86/avx.h>

#pragma GCC push_options
#pragma GCC target("avx2")

#define __SHIFTS_BY_LANE(bits, Signed, Unsigned) \
    __INTRINSIC __BINARY(_mm_sllv_epi##bits, Unsigned, __x << (__y & (bits - 1)) & (Unsigned)(__y < bits)) \
    __INTRINSIC __BINARY(_mm_srlv_epi##bits, Unsigned, __x >> (__y & (bits - 1)) & (Unsigned)(__y < bits)) \
    __INTRINSIC __BINARY(_mm_srav_epi##bits, Unsigned, \
        (Signed)__x >> (Signed)((__y | (Unsigned)(__y >= bits)) & (bits - 1)))

__SHIFTS_BY_LANE(16, __v8hi, __v8hu)
__SHIFTS_BY_LANE(32, __v4si, __v4su)
__SHIFTS_BY_LANE(64, __v2di, __v2du)

/* The operations that AVX2 has at 256 bits and AVX-512 at every width, with the bits of a lane of their results. */
#define __AVX2_UNARY(X) X(8, abs_epi8) X(16, abs_epi16) X(32, abs_epi32)
#define __AVX2_BINARY(X) \
    X(8, add_epi8) X(16, add_epi16) X(32, add_epi32) X(64, add_epi64) \
    X(8, sub_epi8) X(16, sub_epi16) X(32, sub_epi32) X(64, sub_epi64) \
    X(8, adds_epi8) X(16, adds_epi16) X(8, adds_epu8) X(16, adds_epu16) \
    X(8, subs_epi8) X(16, subs_epi16) X(8, subs_epu8) X(16, subs_epu16) X(8, avg_epu8) X(16, avg_epu16) \
    X(8, min_epi8) X(16, min_epi16) X(32, min_epi32) X(8, min_epu8) X(16, min_epu16) X(32, min_epu32) \
    X(8, max_epi8) X(16, max_epi16) X(32, max_epi32) X(8, max_epu8) X(16, max_epu16) X(32, max_epu32) \
    X(16, mullo_epi16) X(32, mullo_epi32) X(16, mulhi_epi16) X(16, mulhi_epu16) X(16, mulhrs_epi16) \
    X(64, mul_epi32) X(64, mul_epu32) X(32, madd_epi16) X(16, maddubs_epi16) \
    X(16, sllv_epi16) X(32, sllv_epi32) X(64, sllv_epi64) X(16, srlv_epi16) X(32, srlv_epi32) X(64, srlv_epi64) \
    X(16, srav_epi16) X(32, srav_epi32) X(64, srav_epi64) \
    X(8, packs_epi16) X(16, packs_epi32) X(8, packus_epi16) X(16, packus_epi32) X(8, shuffle_epi8) \
    X(8, unpacklo_epi8) X(16, unpacklo_epi16) X(32, unpacklo_epi32) X(64, unpacklo_epi64) \
    X(8, unpackhi_epi8) X(16, unpackhi_epi16) X(32, unpackhi_epi32) X(64, unpackhi_epi64)
#define __AVX2_SHIFTS(X) X(16, sll) X(32, sll) X(64, sll) X(16, srl) X(32, srl) X(64, srl) X(16, sra) X(32, sra)

#define __UNARY256(bits, name) __WIDEN1(256, i, name)
#define __BINARY256(bits, name) __WIDEN2(256, i, name)
#define __SHIFT256(bits, name) __WIDEN_BY(256, i, name##i_epi##bits, int) __WIDEN_BY(256, i, name##_epi##bits, __m128i)

__AVX2_UNARY(__UNARY256)
__AVX2_BINARY(__BINARY256)
__AVX2_SHIFTS(__SHIFT256)
__WIDEN2(256, i, cmpeq_epi8) __WIDEN2(256, i, cmpeq_epi16) __WIDEN2(256, i, cmpeq_epi32) __WIDEN2(256, i, cmpeq_epi64)
__WIDEN2(256, i, cmpgt_epi8) __WIDEN2(256, i, cmpgt_epi16) __WIDEN2(256, i, cmpgt_epi32) __WIDEN2(256, i, cmpgt_epi64)
__WIDEN2(256, i, hadd_epi16) __WIDEN2(256, i, hadd_epi32) __WIDEN2(256, i, hadds_epi16)
__WIDEN2(256, i, hsub_epi16) __WIDEN2(256, i, hsub_epi32) __WIDEN2(256, i, hsubs_epi16)
__WIDEN2(256, i, sign_epi8) __WIDEN2(256, i, sign_epi16) __WIDEN2(256, i, sign_epi32) __WIDEN2(256, i, sad_epu8)
__WIDEN2_AS(256, i, and_si256, and_si128)
__WIDEN2_AS(256, i, andnot_si256, andnot_si128)
__WIDEN2_AS(256, i, or_si256, or_si128)
__WIDEN2_AS(256, i, xor_si256, xor_si128)
__WIDEN_BY_AS(256, i, slli_si256, bslli_si128, int)
__WIDEN_BY_AS(256, i, srli_si256, bsrli_si128, int)
__WIDEN_BY_AS(256, i, bslli_epi128, bslli_si128, int)
__WIDEN_BY_AS(256, i, bsrli_epi128, bsrli_si128, int)

__BLEND(epi32, __m128i, 32)
__WIDEN2_WITH(i, blend_epi16, __n)
__WIDEN2_WITH(i, blend_epi32, __n >> 4)
__WIDEN3(256, i, blendv_epi8)

__INTRINSIC int _mm256_movemask_epi8(__m256i __a) {
    return _mm_movemask_epi8(__low256i(__a)) | (unsigned)_mm_movemask_epi8(__high256i(__a)) << 16;
}

#define _mm256_shuffle_epi32(a, n) __EACH1_256(i, _mm_shuffle_epi32, a, n, n)
#define _mm256_shufflelo_epi16(a, n) __EACH1_256(i, _mm_shufflelo_epi16, a, n, n)
#define _mm256_shufflehi_epi16(a, n) __EACH1_256(i, _mm_shufflehi_epi16, a, n, n)
#define _mm256_alignr_epi8(a, b, n) __EACH2_256(i, _mm_alignr_epi8, a, b, n, n)
#define _mm256_mpsadbw_epu8(a, b, n) __EACH2_256(i, _mm_mpsadbw_epu8, a, b, n, (n) >> 3)
#define _mm256_permute4x64_epi64(a, n) __SHUFFLE1(__m256i, __v4di, a, __CHOSEN4(0, n))
#define _mm256_permute4x64_pd(a, n) __SHUFFLE1(__m256d, __v4df, a, __CHOSEN4(0, n))
#define _mm256_permute2x128_si256 _mm256_permute2f128_si256
#define _mm256_extracti128_si256 _mm256_extractf128_si256
#define _mm256_inserti128_si256 _mm256_insertf128_si256
#define _mm256_stream_load_si256 _mm256_load_si256
#define _mm_broadcastsi128_si256 _mm256_broadcastsi128_si256

__INTRINSIC __m256i _mm256_permutevar8x32_epi32(__m256i __a, __m256i __b) {
    return (__m256i)__builtin_shuffle((__v8si)__a, (__v8si)__b);
}
__INTRINSIC __m256 _mm256_permutevar8x32_ps(__m256 __a, __m256i __b) { return __builtin_shuffle(__a, (__v8si)__b); }
__INTRINSIC __m256i _mm256_broadcastsi128_si256(__m128i __a) { return __twice256i(__a); }

#define __BROADCAST(K, name, set, V) \
    __INTRINSIC __m128##K _mm_##name(__m128##K __a) { return _mm_##set(((V)__a)[0]); } \
    __WIDEN_SAME(256, K, name, name, __m128##K)

__BROADCAST(i, broadcastb_epi8, set1_epi8, __v16qi)
__BROADCAST(i, broadcastw_epi16, set1_epi16, __v8hi)
__BROADCAST(i, broadcastd_epi32, set1_epi32, __v4si)
__BROADCAST(i, broadcastq_epi64, set1_epi64x, __v2di)
__BROADCAST(, broadcastss_ps, set1_ps, __v4sf)
__BROADCAST(d, broadcastsd_pd, set1_pd, __v2df)

/* The high half comes from the lanes `bytes` further on. */
#define __WIDEN_EXTENSION(W, name, bytes) \
    __WIDEN_AS(W, i, name, name, (__m128i __a), (__a), (_mm_bsrli_si128(__a, bytes)))
#define __EXTENSIONS256(from) \
    __WIDEN_EXTENSION(256, from##8_epi16, 8) __WIDEN_EXTENSION(256, from##8_epi32, 4) \
    __WIDEN_EXTENSION(256, from##8_epi64, 2) __WIDEN_EXTENSION(256, from##16_epi32, 8) \
    __WIDEN_EXTENSION(256, from##16_epi64, 4) __WIDEN_EXTENSION(256, from##32_epi64, 8)

__EXTENSIONS256(cvtepi)
__EXTENSIONS256(cvtepu)

__SIGN_MASKED_ACCESS(128, i, epi32, int, __v4si, __v4si)
__SIGN_MASKED_ACCESS(128, i, epi64, long long, __v2di, __v2di)
__SIGN_MASKED_ACCESS(256, i, epi32, int, __v8si, __v8si)
__SIGN_MASKED_ACCESS(256, i, epi64, long long, __v4di, __v4di)

#define __INDEXED(Lane, base, index, scale) __ELEMENT(Lane, (const char *)(base) + (long long)(index) * (scale), 0)

/* Lanes for which there is no index are zero. */
#define __GATHER(W, name, T, Lane, Lanes, Signs, Indices, IndexLanes) \
    __INTRINSIC T __AT##W(mask_##name)(T __kept, const Lane *__base, Indices __indices, T __k, int __scale) \
        __BY_LANE(T, Lanes, __i >= __LANE_COUNT((IndexLanes)__indices) ? 0 : ((Signs)__k)[__i] >= 0 \
            ? ((Lanes)__kept)[__i] \
                            : __INDEXED(Lane, __base, ((IndexLanes)__indices)[__i], __scale)) \
    __INTRINSIC T __AT##W(name)(const Lane *__base, Indices __indices, int __scale) { \
        T __zero = { 0 }; \
        return __AT##W(mask_##name)(__zero, __base, __indices, (T)~(Signs)__zero, __scale); \
    }

#define __GATHERS32(K, suffix, Lane, mode) \
    __GATHER(128, i32gather_##suffix, __m128##K, Lane, __v4##mode, __v4si, __m128i, __v4si) \
    __GATHER(128, i64gather_##suffix, __m128##K, Lane, __v4##mode, __v4si, __m128i, __v2di) \
    __GATHER(256, i32gather_##suffix, __m256##K, Lane, __v8##mode, __v8si, __m256i, __v8si) \
    __GATHER(256, i64gather_##suffix, __m128##K, Lane, __v4##mode, __v4si, __m256i, __v4di)
#define __GATHERS64(K, suffix, Lane, mode) \
    __GATHER(128, i32gather_##suffix, __m128##K, Lane, __v2##mode, __v2di, __m128i, __v4si) \
    __GATHER(128, i64gather_##suffix, __m128##K, Lane, __v2##mode, __v2di, __m128i, __v2di) \
    __GATHER(256, i32gather_##suffix, __m256##K, Lane, __v4##mode, __v4di, __m128i, __v4si) \
    __GATHER(256, i64gather_##suffix, __m256##K, Lane, __v4##mode, __v4di, __m256i, __v4di)

__GATHERS32(i, epi32, int, si)
__GATHERS32(, ps, float, sf)
__GATHERS64(i, epi64, long long, di)
__GATHERS64(d, pd, double, df)

#pragma GCC pop_options

#endif
