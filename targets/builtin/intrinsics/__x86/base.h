/* The vector types, and the macros with which the headers are written.

   Most intrinsics are in no header. The compiler has a table of them, and declares each when it is first used.
   The headers add the types, the constants, and those intrinsics that are made of several others. */

#ifndef __X86_BASE_H
#define __X86_BASE_H

/* Tells the compiler that its table applies. */
typedef void __gantry_intrinsics;

/* Starts a template whose text and operands are AT&T's even under -masm=intel. */
#define __ATT ".att_syntax # throughout\n\t"

#define __VECTOR(bytes) __attribute__((__vector_size__(bytes)))

#define __VECTOR_TYPES(bits, bytes) \
    typedef float __m##bits __VECTOR(bytes) __attribute__((__may_alias__)); \
    typedef double __m##bits##d __VECTOR(bytes) __attribute__((__may_alias__)); \
    typedef long long __m##bits##i __VECTOR(bytes) __attribute__((__may_alias__)); \
    typedef float __m##bits##_u __VECTOR(bytes) __attribute__((__may_alias__, __aligned__(1))); \
    typedef double __m##bits##d_u __VECTOR(bytes) __attribute__((__may_alias__, __aligned__(1))); \
    typedef long long __m##bits##i_u __VECTOR(bytes) __attribute__((__may_alias__, __aligned__(1)));

/* GCC's names, which give the number of lanes and their machine mode. */
#define __LANE_TYPES(bytes, shorts, ints, longs) \
    typedef char __v##bytes##qi __VECTOR(bytes); \
    typedef signed char __v##bytes##qs __VECTOR(bytes); \
    typedef unsigned char __v##bytes##qu __VECTOR(bytes); \
    typedef short __v##shorts##hi __VECTOR(bytes); \
    typedef unsigned short __v##shorts##hu __VECTOR(bytes); \
    typedef int __v##ints##si __VECTOR(bytes); \
    typedef unsigned __v##ints##su __VECTOR(bytes); \
    typedef long long __v##longs##di __VECTOR(bytes); \
    typedef unsigned long long __v##longs##du __VECTOR(bytes); \
    typedef float __v##ints##sf __VECTOR(bytes); \
    typedef double __v##longs##df __VECTOR(bytes);

__VECTOR_TYPES(128, 16)
__LANE_TYPES(16, 8, 4, 2)

#define __INTRINSIC extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#define __INTRINSIC_FOR(feature) __INTRINSIC __attribute__((__target__(feature)))

#endif
