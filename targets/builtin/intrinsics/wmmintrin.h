/* AES and carry-less multiplication */

#ifndef _WMMINTRIN_H_INCLUDED
#define _WMMINTRIN_H_INCLUDED

#include <emmintrin.h>

__INTRINSIC __BINARY_ASM(_mm_aesenc_si128, __m128i, "aesenc")
__INTRINSIC __BINARY_ASM(_mm_aesenclast_si128, __m128i, "aesenclast")
__INTRINSIC __BINARY_ASM(_mm_aesdec_si128, __m128i, "aesdec")
__INTRINSIC __BINARY_ASM(_mm_aesdeclast_si128, __m128i, "aesdeclast")
__INTRINSIC __UNARY_ASM(_mm_aesimc_si128, __m128i, __m128i, "aesimc")
#define _mm_aeskeygenassist_si128(a, n) __IMMEDIATE_ASM(__m128i, "aeskeygenassist", _mm_setzero_si128(), a, n)
#define _mm_clmulepi64_si128(a, b, n) __IMMEDIATE_ASM(__m128i, "pclmulqdq", a, b, n)

#endif
