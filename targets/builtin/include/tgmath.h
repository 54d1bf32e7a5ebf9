#ifndef _TGMATH_H
#define _TGMATH_H

#include <complex.h>
#include <math.h>

/* An expression of the floating type that an argument counts as: integers count as double. */
#define __TG_TYPE(x) _Generic((x), float: 0.0f, long double: 0.0L, _Complex float: (_Complex float)0, \
    _Complex double: (_Complex double)0, _Complex long double: (_Complex long double)0, default: 0.0)
#define __TG_TYPE2(x, y) (__TG_TYPE(x) + __TG_TYPE(y))

#define __TG_REAL(type, name) _Generic(type, float: name##f, long double: name##l, default: name)
#define __TG_COMPLEX(type, name) _Generic((type) + (_Complex float)0, _Complex float: name##f, \
    _Complex long double: name##l, default: name)
#define __TG_EITHER(type, real, other) _Generic(type, float: real##f, double: real, long double: real##l, \
    default: __TG_COMPLEX(type, other))

#define acos(x) __TG_EITHER(__TG_TYPE(x), acos, cacos)(x)
#define asin(x) __TG_EITHER(__TG_TYPE(x), asin, casin)(x)
#define atan(x) __TG_EITHER(__TG_TYPE(x), atan, catan)(x)
#define acosh(x) __TG_EITHER(__TG_TYPE(x), acosh, cacosh)(x)
#define asinh(x) __TG_EITHER(__TG_TYPE(x), asinh, casinh)(x)
#define atanh(x) __TG_EITHER(__TG_TYPE(x), atanh, catanh)(x)
#define cos(x) __TG_EITHER(__TG_TYPE(x), cos, ccos)(x)
#define sin(x) __TG_EITHER(__TG_TYPE(x), sin, csin)(x)
#define tan(x) __TG_EITHER(__TG_TYPE(x), tan, ctan)(x)
#define cosh(x) __TG_EITHER(__TG_TYPE(x), cosh, ccosh)(x)
#define sinh(x) __TG_EITHER(__TG_TYPE(x), sinh, csinh)(x)
#define tanh(x) __TG_EITHER(__TG_TYPE(x), tanh, ctanh)(x)
#define exp(x) __TG_EITHER(__TG_TYPE(x), exp, cexp)(x)
#define log(x) __TG_EITHER(__TG_TYPE(x), log, clog)(x)
#define sqrt(x) __TG_EITHER(__TG_TYPE(x), sqrt, csqrt)(x)
#define fabs(x) __TG_EITHER(__TG_TYPE(x), fabs, cabs)(x)
#define pow(x, y) __TG_EITHER(__TG_TYPE2(x, y), pow, cpow)(x, y)

#define cbrt(x) __TG_REAL(__TG_TYPE(x), cbrt)(x)
#define ceil(x) __TG_REAL(__TG_TYPE(x), ceil)(x)
#define erf(x) __TG_REAL(__TG_TYPE(x), erf)(x)
#define erfc(x) __TG_REAL(__TG_TYPE(x), erfc)(x)
#define exp2(x) __TG_REAL(__TG_TYPE(x), exp2)(x)
#define expm1(x) __TG_REAL(__TG_TYPE(x), expm1)(x)
#define floor(x) __TG_REAL(__TG_TYPE(x), floor)(x)
#define ilogb(x) __TG_REAL(__TG_TYPE(x), ilogb)(x)
#define lgamma(x) __TG_REAL(__TG_TYPE(x), lgamma)(x)
#define llrint(x) __TG_REAL(__TG_TYPE(x), llrint)(x)
#define llround(x) __TG_REAL(__TG_TYPE(x), llround)(x)
#define log10(x) __TG_REAL(__TG_TYPE(x), log10)(x)
#define log1p(x) __TG_REAL(__TG_TYPE(x), log1p)(x)
#define log2(x) __TG_REAL(__TG_TYPE(x), log2)(x)
#define logb(x) __TG_REAL(__TG_TYPE(x), logb)(x)
#define lrint(x) __TG_REAL(__TG_TYPE(x), lrint)(x)
#define lround(x) __TG_REAL(__TG_TYPE(x), lround)(x)
#define nearbyint(x) __TG_REAL(__TG_TYPE(x), nearbyint)(x)
#define rint(x) __TG_REAL(__TG_TYPE(x), rint)(x)
#define round(x) __TG_REAL(__TG_TYPE(x), round)(x)
#define tgamma(x) __TG_REAL(__TG_TYPE(x), tgamma)(x)
#define trunc(x) __TG_REAL(__TG_TYPE(x), trunc)(x)
#define frexp(x, y) __TG_REAL(__TG_TYPE(x), frexp)(x, y)
#define ldexp(x, y) __TG_REAL(__TG_TYPE(x), ldexp)(x, y)
#define nexttoward(x, y) __TG_REAL(__TG_TYPE(x), nexttoward)(x, y)
#define scalbn(x, y) __TG_REAL(__TG_TYPE(x), scalbn)(x, y)
#define scalbln(x, y) __TG_REAL(__TG_TYPE(x), scalbln)(x, y)
#define atan2(x, y) __TG_REAL(__TG_TYPE2(x, y), atan2)(x, y)
#define copysign(x, y) __TG_REAL(__TG_TYPE2(x, y), copysign)(x, y)
#define fdim(x, y) __TG_REAL(__TG_TYPE2(x, y), fdim)(x, y)
#define fmax(x, y) __TG_REAL(__TG_TYPE2(x, y), fmax)(x, y)
#define fmin(x, y) __TG_REAL(__TG_TYPE2(x, y), fmin)(x, y)
#define fmod(x, y) __TG_REAL(__TG_TYPE2(x, y), fmod)(x, y)
#define hypot(x, y) __TG_REAL(__TG_TYPE2(x, y), hypot)(x, y)
#define nextafter(x, y) __TG_REAL(__TG_TYPE2(x, y), nextafter)(x, y)
#define remainder(x, y) __TG_REAL(__TG_TYPE2(x, y), remainder)(x, y)
#define remquo(x, y, quotient) __TG_REAL(__TG_TYPE2(x, y), remquo)(x, y, quotient)
#define fma(x, y, z) __TG_REAL(__TG_TYPE2(x, y) + __TG_TYPE(z), fma)(x, y, z)

#define carg(x) __TG_COMPLEX(__TG_TYPE(x), carg)(x)
#define cimag(x) __TG_COMPLEX(__TG_TYPE(x), cimag)(x)
#define conj(x) __TG_COMPLEX(__TG_TYPE(x), conj)(x)
#define cproj(x) __TG_COMPLEX(__TG_TYPE(x), cproj)(x)
#define creal(x) __TG_COMPLEX(__TG_TYPE(x), creal)(x)

#endif
