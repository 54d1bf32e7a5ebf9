/* SSE4.1 and SSE4.2 */

#ifndef _SMMINTRIN_H_INCLUDED
#define _SMMINTRIN_H_INCLUDED

#include <tmmintrin.h>
#include <x86gprintrin.h>

#define _mm_test_all_zeros _mm_testz_si128
#define _mm_test_mix_ones_zeros _mm_testnzc_si128
#define _mm_test_all_ones(a) _mm_testc_si128(a, _mm_set1_epi32(-1))

#define _MM_EXTRACT_FLOAT(to, a, index) ((to) = ((__v4sf)(a))[index])
#define _MM_MK_INSERTPS_NDX(from, to, zeroed) ((from) << 6 | (to) << 4 | (zeroed))
#define _MM_PICK_OUT_PS(a, index) _mm_insert_ps(_mm_setzero_ps(), a, _MM_MK_INSERTPS_NDX(index, 0, 14))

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

#endif
