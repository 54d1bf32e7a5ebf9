#ifndef _COMPLEX_H
#define _COMPLEX_H

#include <__system.h>

#define complex _Complex
#define _Complex_I (__extension__ 1.0iF)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

#define __COMPLEX_FUNCTIONS(T, C, S) \
    C cacos##S(C), casin##S(C), catan##S(C), ccos##S(C), csin##S(C), ctan##S(C); \
    C cacosh##S(C), casinh##S(C), catanh##S(C), ccosh##S(C), csinh##S(C), ctanh##S(C); \
    C cexp##S(C), clog##S(C), cpow##S(C, C), csqrt##S(C), conj##S(C), cproj##S(C); \
    T cabs##S(C), carg##S(C), cimag##S(C), creal##S(C);

__COMPLEX_FUNCTIONS(double, _Complex double, )
__COMPLEX_FUNCTIONS(float, _Complex float, f)
__COMPLEX_FUNCTIONS(long double, _Complex long double, l)

#undef __COMPLEX_FUNCTIONS

#endif
