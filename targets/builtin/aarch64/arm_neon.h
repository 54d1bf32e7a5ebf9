/* The types of Neon. The compiler has a table of the intrinsics, and declares each when it is first used. */

#ifndef _AARCH64_NEON_H_
#define _AARCH64_NEON_H_

#include <arm_bf16.h>
#include <arm_fp16.h>

typedef double float64_t;
typedef uint8_t poly8_t;
typedef uint16_t poly16_t;
typedef uint64_t poly64_t;
typedef __uint128_t poly128_t;

#define __NEON_STRUCT(stem, count) \
    typedef struct stem##x##count##_t { stem##_t val[count]; } stem##x##count##_t;
#define __NEON_VECTOR(lane, count, bytes) \
    typedef lane##_t lane##x##count##_t __attribute__((__vector_size__(bytes))); \
    __NEON_STRUCT(lane##x##count, 2) __NEON_STRUCT(lane##x##count, 3) __NEON_STRUCT(lane##x##count, 4)

__NEON_VECTOR(int8, 8, 8) __NEON_VECTOR(int8, 16, 16)
__NEON_VECTOR(int16, 4, 8) __NEON_VECTOR(int16, 8, 16)
__NEON_VECTOR(int32, 2, 8) __NEON_VECTOR(int32, 4, 16)
__NEON_VECTOR(int64, 1, 8) __NEON_VECTOR(int64, 2, 16)
__NEON_VECTOR(uint8, 8, 8) __NEON_VECTOR(uint8, 16, 16)
__NEON_VECTOR(uint16, 4, 8) __NEON_VECTOR(uint16, 8, 16)
__NEON_VECTOR(uint32, 2, 8) __NEON_VECTOR(uint32, 4, 16)
__NEON_VECTOR(uint64, 1, 8) __NEON_VECTOR(uint64, 2, 16)
__NEON_VECTOR(poly8, 8, 8) __NEON_VECTOR(poly8, 16, 16)
__NEON_VECTOR(poly16, 4, 8) __NEON_VECTOR(poly16, 8, 16)
__NEON_VECTOR(poly64, 1, 8) __NEON_VECTOR(poly64, 2, 16)
__NEON_VECTOR(float16, 4, 8) __NEON_VECTOR(float16, 8, 16)
__NEON_VECTOR(float32, 2, 8) __NEON_VECTOR(float32, 4, 16)
__NEON_VECTOR(float64, 1, 8) __NEON_VECTOR(float64, 2, 16)
__NEON_VECTOR(bfloat16, 4, 8) __NEON_VECTOR(bfloat16, 8, 16)

#undef __NEON_STRUCT
#undef __NEON_VECTOR

#endif
