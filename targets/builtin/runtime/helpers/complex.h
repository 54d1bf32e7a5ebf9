/* Complex multiplication and division, and integer powers, for the type REAL. Infinities follow C17 G.5.1.
   The includer defines REAL, its complex mode's name COMPLEX, and its limits LARGEST, SMALLEST and EPSILON. */
#include "types.h"

#define JOIN(prefix, mode, suffix) prefix##mode##suffix
#define NAME(prefix, mode, suffix) JOIN(prefix, mode, suffix)
#define INFINITY ((REAL)__builtin_inff())

typedef __typeof__(__builtin_complex((REAL)0, (REAL)0)) complex;

static inline int is_nan(REAL value) { return value != value; }
static inline REAL magnitude(REAL value) { return __builtin_signbit(value) ? -value : value; }
static inline int is_infinite(REAL value) { return magnitude(value) == INFINITY; }
static inline int is_finite(REAL value) { return !is_nan(value) && !is_infinite(value); }
static inline REAL with_sign_of(REAL sign, REAL value) { return __builtin_signbit(sign) ? -value : value; }
static inline REAL zero_if_nan(REAL value) { return is_nan(value) ? with_sign_of(value, 0) : value; }

/* One part of an infinite number, scaled down to the unit square. */
static inline REAL direction(REAL value) { return with_sign_of(value, is_infinite(value)); }

complex NAME(__mul, COMPLEX, 3)(REAL a, REAL b, REAL c, REAL d) {
    REAL ac = a * c, bd = b * d, ad = a * d, bc = b * c, real = ac - bd, imaginary = ad + bc;
    if (!is_nan(real) || !is_nan(imaginary))
        return __builtin_complex(real, imaginary);
    int left = is_infinite(a) || is_infinite(b), right = is_infinite(c) || is_infinite(d);
    if (!left && !right && !is_infinite(ac) && !is_infinite(bd) && !is_infinite(ad) && !is_infinite(bc))
        return __builtin_complex(real, imaginary);
    a = left ? direction(a) : zero_if_nan(a);
    b = left ? direction(b) : zero_if_nan(b);
    c = right ? direction(c) : zero_if_nan(c);
    d = right ? direction(d) : zero_if_nan(d);
    return __builtin_complex(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c));
}

#ifdef WIDER
/* No product of two REALs overflows or underflows in the wider type. */
static inline complex finite_quotient(WIDER a, WIDER b, WIDER c, WIDER d) {
    WIDER norm = c * c + d * d;
    return __builtin_complex((REAL)((a * c + b * d) / norm), (REAL)((b * c - a * d) / norm));
}
#else
/* A power of two that keeps the intermediate results in range, given the divisor's larger part. */
static inline REAL scale_for(REAL a, REAL b, REAL larger) {
    REAL roomy = LARGEST / 2 * EPSILON;
    int has_tiny_part = (a < SMALLEST && b < roomy) || (b < SMALLEST && a < roomy);
    if (larger >= LARGEST / 2)
        return 0.5;
    return larger < EPSILON || (has_tiny_part && larger < roomy) ? 1 / EPSILON : 1;
}

/* Smith's method, which divides through by the divisor's larger part. */
static inline complex finite_quotient(REAL a, REAL b, REAL c, REAL d) {
    int swapped = magnitude(c) < magnitude(d);
    REAL larger = swapped ? d : c, smaller = swapped ? c : d;
    REAL ratio = smaller / larger, divisor = smaller * ratio + larger;
    int is_precise = magnitude(ratio) > SMALLEST;
    REAL a_part = is_precise ? a * ratio : smaller * (a / larger), b_part = is_precise ? b * ratio : smaller * (b / larger);
    if (swapped)
        return __builtin_complex((a_part + b) / divisor, (b_part - a) / divisor);
    return __builtin_complex((b_part + a) / divisor, (b - a_part) / divisor);
}
#endif

complex NAME(__div, COMPLEX, 3)(REAL a, REAL b, REAL c, REAL d) {
#ifndef WIDER
    REAL scale = scale_for(magnitude(a), magnitude(b), magnitude(magnitude(c) < magnitude(d) ? d : c));
    a *= scale, b *= scale, c *= scale, d *= scale;
#endif
    complex quotient = finite_quotient(a, b, c, d);
    if (!is_nan(__real__ quotient) || !is_nan(__imag__ quotient))
        return quotient;
    REAL factor;
    if (c == 0 && d == 0 && (!is_nan(a) || !is_nan(b))) {
        return __builtin_complex(with_sign_of(c, INFINITY) * a, with_sign_of(c, INFINITY) * b);
    } else if ((is_infinite(a) || is_infinite(b)) && is_finite(c) && is_finite(d)) {
        a = direction(a), b = direction(b), factor = INFINITY;
    } else if ((is_infinite(c) || is_infinite(d)) && is_finite(a) && is_finite(b)) {
        c = direction(c), d = direction(d), factor = 0;
    } else {
        return quotient;
    }
    return __builtin_complex(factor * (a * c + b * d), factor * (b * c - a * d));
}

REAL NAME(__powi, REAL, 2)(REAL base, int exponent) {
    unsigned bits = exponent < 0 ? -(unsigned)exponent : exponent;
    REAL power = bits & 1 ? base : 1;
    while (bits >>= 1) {
        base *= base;
        if (bits & 1)
            power *= base;
    }
    return exponent < 0 ? 1 / power : power;
}
