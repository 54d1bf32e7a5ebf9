/* SHA, Galois fields, and the wide forms of AES and carry-less multiplication. */

#ifndef __X86_CRYPTOGRAPHY_H
#define __X86_CRYPTOGRAPHY_H

#include <__x86/wide.h>
#include <wmmintrin.h>

__INTRINSIC __BINARY_ASM(_mm_sha1msg1_epu32, __m128i, "sha1msg1")
__INTRINSIC __BINARY_ASM(_mm_sha1msg2_epu32, __m128i, "sha1msg2")
__INTRINSIC __BINARY_ASM(_mm_sha1nexte_epu32, __m128i, "sha1nexte")
__INTRINSIC __BINARY_ASM(_mm_sha256msg1_epu32, __m128i, "sha256msg1")
__INTRINSIC __BINARY_ASM(_mm_sha256msg2_epu32, __m128i, "sha256msg2")
#define _mm_sha1rnds4_epu32(a, b, n) __IMMEDIATE_ASM(__m128i, "sha1rnds4", a, b, n)

__INTRINSIC __m128i _mm_sha256rnds2_epu32(__m128i __a, __m128i __b, __m128i __key) {
    __asm__(__ATT "movdqa %2, %%xmm0\n\tsha256rnds2 %%xmm0, %1, %0" : "+x"(__a) : "x"(__b), "x"(__key) : "xmm0");
    return __a;
}

#define __WIDE_AES(name) __WIDEN2_AS(256, i, name##_epi128, name##_si128) __WIDEN2(512, i, name##_epi128)

__WIDE_AES(aesenc)
__WIDE_AES(aesenclast)
__WIDE_AES(aesdec)
__WIDE_AES(aesdeclast)

#define _mm256_clmulepi64_epi128(a, b, n) __EACH2_256(i, _mm_clmulepi64_si128, a, b, n, n)
#define _mm512_clmulepi64_epi128(a, b, n) __EACH2_512(i, _mm256_clmulepi64_epi128, a, b, n, n)

__INTRINSIC __BINARY_ASM(_mm_gf2p8mul_epi8, __m128i, "gf2p8mulb")
__WIDEN2(256, i, gf2p8mul_epi8)
__WIDEN2(512, i, gf2p8mul_epi8)

#define _mm_gf2p8affine_epi64_epi8(a, b, n) __IMMEDIATE_ASM(__m128i, "gf2p8affineqb", a, b, n)
#define _mm256_gf2p8affine_epi64_epi8(a, b, n) __EACH2_256(i, _mm_gf2p8affine_epi64_epi8, a, b, n, n)
#define _mm512_gf2p8affine_epi64_epi8(a, b, n) __EACH2_512(i, _mm256_gf2p8affine_epi64_epi8, a, b, n, n)
#define _mm_gf2p8affineinv_epi64_epi8(a, b, n) __IMMEDIATE_ASM(__m128i, "gf2p8affineinvqb", a, b, n)
#define _mm256_gf2p8affineinv_epi64_epi8(a, b, n) __EACH2_256(i, _mm_gf2p8affineinv_epi64_epi8, a, b, n, n)
#define _mm512_gf2p8affineinv_epi64_epi8(a, b, n) __EACH2_512(i, _mm256_gf2p8affineinv_epi64_epi8, a, b, n, n)

#endif
