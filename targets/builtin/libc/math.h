#ifndef _MATH_H
#define _MATH_H

#include <__system.h>

typedef float float_t;
typedef double double_t;

#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())
#define HUGE_VALL (__builtin_huge_vall())
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))

#define FP_NAN __PER_SYSTEM(0, 2)
#define FP_INFINITE 1
#define FP_ZERO __PER_SYSTEM(2, 0)
#define FP_SUBNORMAL __PER_SYSTEM(3, (-2))
#define FP_NORMAL __PER_SYSTEM(4, (-1))
#define FP_ILOGB0 (-__INT_MAX__ - 1)
#define FP_ILOGBNAN __PER_SYSTEM(FP_ILOGB0, __INT_MAX__)
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling (MATH_ERRNO | MATH_ERREXCEPT)

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isinf(x) __builtin_isinf_sign(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#if !defined __STRICT_ANSI__ || defined _USE_MATH_DEFINES
#define M_E 2.718281828459045235
#define M_LOG2E 1.442695040888963407
#define M_LOG10E 0.4342944819032518277
#define M_LN2 0.6931471805599453094
#define M_LN10 2.302585092994045684
#define M_PI 3.141592653589793238
#define M_PI_2 1.570796326794896619
#define M_PI_4 0.7853981633974483096
#define M_1_PI 0.3183098861837906715
#define M_2_PI 0.6366197723675813431
#define M_2_SQRTPI 1.128379167095512574
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 0.7071067811865475244
#endif

#define __C89_FUNCTIONS(T, S) \
    T acos##S(T), asin##S(T), atan##S(T), atan2##S(T, T), cos##S(T), sin##S(T), tan##S(T); \
    T cosh##S(T), sinh##S(T), tanh##S(T); \
    T exp##S(T), frexp##S(T, int *), ldexp##S(T, int), log##S(T), log10##S(T), modf##S(T, T *); \
    T pow##S(T, T), sqrt##S(T), ceil##S(T), fabs##S(T), floor##S(T), fmod##S(T, T);

#define __C99_FUNCTIONS(T, S) \
    T acosh##S(T), asinh##S(T), atanh##S(T), exp2##S(T), expm1##S(T), log1p##S(T), log2##S(T), logb##S(T); \
    T scalbn##S(T, int), scalbln##S(T, long), cbrt##S(T), hypot##S(T, T); \
    T erf##S(T), erfc##S(T), lgamma##S(T), tgamma##S(T); \
    T nearbyint##S(T), rint##S(T), round##S(T), trunc##S(T), remainder##S(T, T), remquo##S(T, T, int *); \
    T copysign##S(T, T), nan##S(const char *), nextafter##S(T, T), nexttoward##S(T, long double); \
    T fdim##S(T, T), fmax##S(T, T), fmin##S(T, T), fma##S(T, T, T); \
    int ilogb##S(T); \
    long lrint##S(T), lround##S(T); \
    long long llrint##S(T), llround##S(T);

__C89_FUNCTIONS(double, )
#ifdef __HAS_C99
__C89_FUNCTIONS(float, f)
__C89_FUNCTIONS(long double, l)
__C99_FUNCTIONS(double, )
__C99_FUNCTIONS(float, f)
__C99_FUNCTIONS(long double, l)
#endif

#undef __C89_FUNCTIONS
#undef __C99_FUNCTIONS

/* It comes with a sysroot, whose libraries have those functions. */
#if __has_include(<__microsoft_math.h>)
#include <__microsoft_math.h>
#endif

#endif
