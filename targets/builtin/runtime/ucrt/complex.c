/* The simplest complex functions, which compilers expect to be at hand, and which Wine's UCRT lacks. */
#include "../shared/variadic.h"
#include <complex.h>
#include <math.h>

#define FUNCTIONS(real, suffix)                                                                                        \
    WRAPPER real creal##suffix(real complex z) { return __real__ z; }                                                  \
    WRAPPER real cimag##suffix(real complex z) { return __imag__ z; }                                                  \
    WRAPPER real cabs##suffix(real complex z) { return hypot(__real__ z, __imag__ z); }                                \
    WRAPPER real carg##suffix(real complex z) { return atan2(__imag__ z, __real__ z); }                                \
    WRAPPER real complex conj##suffix(real complex z) { return ~z; }

FUNCTIONS(float, f)
FUNCTIONS(double, )
FUNCTIONS(long double, l)
