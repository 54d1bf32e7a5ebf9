/* The types of 256 and 512 bits, and the macros that make their operations from those on their halves.

   W is a width in bits, and K the kind of lane: i, d, or nothing for float. */

#ifndef __X86_WIDE_H
#define __X86_WIDE_H

#include <smmintrin.h>

__VECTOR_TYPES(256, 32)
__VECTOR_TYPES(512, 64)
__LANE_TYPES(32, 16, 8, 4)
__LANE_TYPES(64, 32, 16, 8)

#define __AT128(name) _mm_##name
#define __AT256(name) _mm256_##name
#define __AT512(name) _mm512_##name
#define __HALF_OF256(name) _mm_##name
#define __HALF_OF512(name) _mm256_##name

/* SSE4.1 serves for nearly all, and AVX implies it. */
#define __WIDE __INTRINSIC_FOR("sse4.1")

#define __HALVES(W, H, K) \
    typedef union { \
        __m##W##K __whole; \
        __m##H##K __half[2]; \
    } __halves##W##K; \
    __INTRINSIC __m##H##K __low##W##K(__m##W##K __a) { return __extension__(__halves##W##K){ __a }.__half[0]; } \
    __INTRINSIC __m##H##K __high##W##K(__m##W##K __a) { return __extension__(__halves##W##K){ __a }.__half[1]; } \
    __INTRINSIC __m##W##K __join##W##K(__m##H##K __low, __m##H##K __high) { \
        return __extension__(__halves##W##K){ .__half = { __low, __high } }.__whole; \
    } \
    __INTRINSIC __m##W##K __twice##W##K(__m##H##K __a) { return __join##W##K(__a, __a); } \
    __INTRINSIC __m##H##K __extract##W##K(__m##W##K __a, int __n) { \
        return __n & 1 ? __high##W##K(__a) : __low##W##K(__a); \
    } \
    __INTRINSIC __m##W##K __insert##W##K(__m##W##K __a, __m##H##K __b, int __n) { \
        return __n & 1 ? __join##W##K(__low##W##K(__a), __b) : __join##W##K(__b, __high##W##K(__a)); \
    }

__HALVES(256, 128, i)
__HALVES(256, 128, d)
__HALVES(256, 128, )
__HALVES(512, 256, i)
__HALVES(512, 256, d)
__HALVES(512, 256, )

#define __WIDEN_AS(W, K, name, half, parameters, low, high) \
    __WIDE __m##W##K __AT##W(name) parameters { return __join##W##K(__HALF_OF##W(half) low, __HALF_OF##W(half) high); }

/* Operations on one, two or three vectors. */
#define __WIDEN1(W, K, name) __WIDEN_AS(W, K, name, name, (__m##W##K __a), (__low##W##K(__a)), (__high##W##K(__a)))
#define __WIDEN2_AS(W, K, name, half) __WIDEN_AS(W, K, name, half, (__m##W##K __a, __m##W##K __b), \
    (__low##W##K(__a), __low##W##K(__b)), (__high##W##K(__a), __high##W##K(__b)))
#define __WIDEN2(W, K, name) __WIDEN2_AS(W, K, name, name)
#define __WIDEN3(W, K, name) __WIDEN_AS(W, K, name, name, (__m##W##K __a, __m##W##K __b, __m##W##K __c), \
    (__low##W##K(__a), __low##W##K(__b), __low##W##K(__c)), (__high##W##K(__a), __high##W##K(__b), __high##W##K(__c)))

/* An operation on a vector, and an operand of type N that is the same for both halves. */
#define __WIDEN_BY_AS(W, K, name, half, N) \
    __WIDEN_AS(W, K, name, half, (__m##W##K __a, N __n), (__low##W##K(__a), __n), (__high##W##K(__a), __n))
#define __WIDEN_BY(W, K, name, N) __WIDEN_BY_AS(W, K, name, name, N)

/* An operation whose result is the same in both halves. */
#define __WIDEN_SAME(W, K, name, half, N) __WIDE __m##W##K __AT##W(name)(N __a) { \
    return __twice##W##K(__HALF_OF##W(half)(__a)); \
}

/* An operation from lanes of kind From to lanes of the same width. */
#define __WIDEN_CONVERSION(W, K, From, name) \
    __WIDEN_AS(W, K, name, name, (__m##W##From __a), (__low##W##From(__a)), (__high##W##From(__a)))

/* For macros with a constant operand, which is `low` for the low half and `high` for the other. There is a copy for
   each width, because a macro does not expand inside itself. */
#define __EACH1_256(K, half, a, low, high) __extension__({ \
        __m256##K __a256 = (a); \
        __join256##K(half(__low256##K(__a256), low), half(__high256##K(__a256), high)); \
    })
#define __EACH1_512(K, half, a, low, high) __extension__({ \
        __m512##K __a512 = (a); \
        __join512##K(half(__low512##K(__a512), low), half(__high512##K(__a512), high)); \
    })
#define __EACH2_256(K, half, a, b, low, high) __extension__({ \
        __m256##K __a256 = (a), __b256 = (b); \
        __join256##K(half(__low256##K(__a256), __low256##K(__b256), low), \
                     half(__high256##K(__a256), __high256##K(__b256), high)); \
    })
#define __EACH2_512(K, half, a, b, low, high) __extension__({ \
        __m512##K __a512 = (a), __b512 = (b); \
        __join512##K(half(__low512##K(__a512), __low512##K(__b512), low), \
                     half(__high512##K(__a512), __high512##K(__b512), high)); \
    })

#endif
