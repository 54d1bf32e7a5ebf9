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

#define __NEON_STRUCT(name, vector, count) typedef struct name { vector val[count]; } name;
#define __NEON_VECTOR(stem, predefined) \
    typedef __##predefined##_t stem##_t; \
    __NEON_STRUCT(stem##x2_t, stem##_t, 2) __NEON_STRUCT(stem##x3_t, stem##_t, 3) __NEON_STRUCT(stem##x4_t, stem##_t, 4)

__NEON_VECTOR(int8x8, Int8x8) __NEON_VECTOR(int8x16, Int8x16)
__NEON_VECTOR(int16x4, Int16x4) __NEON_VECTOR(int16x8, Int16x8)
__NEON_VECTOR(int32x2, Int32x2) __NEON_VECTOR(int32x4, Int32x4)
__NEON_VECTOR(int64x1, Int64x1) __NEON_VECTOR(int64x2, Int64x2)
__NEON_VECTOR(uint8x8, Uint8x8) __NEON_VECTOR(uint8x16, Uint8x16)
__NEON_VECTOR(uint16x4, Uint16x4) __NEON_VECTOR(uint16x8, Uint16x8)
__NEON_VECTOR(uint32x2, Uint32x2) __NEON_VECTOR(uint32x4, Uint32x4)
__NEON_VECTOR(uint64x1, Uint64x1) __NEON_VECTOR(uint64x2, Uint64x2)
__NEON_VECTOR(poly8x8, Poly8x8) __NEON_VECTOR(poly8x16, Poly8x16)
__NEON_VECTOR(poly16x4, Poly16x4) __NEON_VECTOR(poly16x8, Poly16x8)
__NEON_VECTOR(poly64x1, Poly64x1) __NEON_VECTOR(poly64x2, Poly64x2)
__NEON_VECTOR(float16x4, Float16x4) __NEON_VECTOR(float16x8, Float16x8)
__NEON_VECTOR(float32x2, Float32x2) __NEON_VECTOR(float32x4, Float32x4)
__NEON_VECTOR(float64x1, Float64x1) __NEON_VECTOR(float64x2, Float64x2)
__NEON_VECTOR(bfloat16x4, Bfloat16x4) __NEON_VECTOR(bfloat16x8, Bfloat16x8)

#undef __NEON_STRUCT
#undef __NEON_VECTOR

#endif
