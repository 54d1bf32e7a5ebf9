/* Conversions between every pair of arithmetic types, signs, NaNs, and complex arithmetic. */
// flags: -lm
#include "check.h"
#include <errno.h>
#include <math.h>
#define CONVERTS(From, To, value) { volatile From from = value; To to = from; CHECK(to == (To)(From)(value)); }
#define TO_REALS(From, value) CONVERTS(From, _Float16, value) CONVERTS(From, float, value) CONVERTS(From, double, value) \
    CONVERTS(From, long double, value) CONVERTS(From, _Float128, value) CONVERTS(From, _Bool, value)
#define FROM_REALS(To, value) CONVERTS(float, To, value) CONVERTS(double, To, value) CONVERTS(long double, To, value) CONVERTS(_Float128, To, value)
#define BOTH_WAYS(Integer, value) TO_REALS(Integer, value) FROM_REALS(Integer, value)
#define ORDERS(Real) { \
    volatile Real one = 1, two = 2, zero = 0, nan = zero / zero; \
    CHECK(one < two && one <= one && two > one && two >= two && one != two && !(one == two) && -one + two * two / two - one == 0); \
    CHECK(!(nan < one) && !(nan <= one) && !(nan > one) && !(nan >= one) && !(nan == nan) && nan != nan && nan && !zero && !-zero); \
    Real counter = one; \
    CHECK(counter++ == 1 && --counter == 1 && (counter *= 3) == 3 && __builtin_signbit((double)-zero)); }
#define COMPLEX(Real) { \
    volatile _Complex Real a = 1 + 2i, b = 3 - 4i; \
    _Complex Real z = a * b; \
    CHECK(z == 11 + 2i && (z + 1) / (a - 1) == 1 - 6i && a + b == 4 - 2i && a - b == -2 + 6i && -a == -1 - 2i && ~a == 1 - 2i && a != b); \
    __imag__ z += 2, z *= 2, z -= 2; \
    CHECK(z == 20 + 8i && 2 - z == -18 - 8i && z / 4 == 5 + 2i && (_Bool)(z - 20) && (Real)z == 20 && (z ? a : b) == a); }

static void conversions(void) {
    BOTH_WAYS(signed char, -100.5) BOTH_WAYS(unsigned char, 200.5) BOTH_WAYS(unsigned short, 60000) BOTH_WAYS(int, -2e9)
    BOTH_WAYS(unsigned, 4e9) BOTH_WAYS(long long, -9e18) BOTH_WAYS(unsigned long long, 1.8e19)
    BOTH_WAYS(__int128, -1e38) BOTH_WAYS(unsigned __int128, 3e38)
    TO_REALS(unsigned long long, 0x8000008000000001) TO_REALS(_Bool, 1)
    TO_REALS(_Float16, 0.25) TO_REALS(float, 0.1) TO_REALS(double, 0.1) TO_REALS(long double, 0.1L) TO_REALS(_Float128, 0.1f128)
    CONVERTS(_Float16, int, -7.5) CONVERTS(_Float16, unsigned __int128, 7.5)
}

int main(void) {
    conversions();
    ORDERS(_Float16) ORDERS(float) ORDERS(double) ORDERS(long double) ORDERS(_Float128)
    COMPLEX(float) COMPLEX(double) COMPLEX(long double) COMPLEX(_Float128) COMPLEX(int) COMPLEX(long long)
    volatile double infinity = INFINITY, minus = -2.5;
    _Complex double huge = __builtin_complex(infinity, infinity * 0) * __builtin_complex(minus, minus);
    CHECK(isinf(__real__ huge));
    volatile _Complex int numerator = 100 + 37i, denominator = 3 + 7i;
    CHECK(numerator / denominator == 5 - 14i);
    CHECK(fabs(minus) == 2.5 && fabsl(minus) == 2.5 && copysign(3, minus) == -3 && copysignl(3, minus) == -3);
    CHECK(floor(minus) == -3 && ceilf(minus) == -2 && trunc(minus) == -2 && __builtin_signbit((long double)minus));
    errno = 0;
    CHECK(sqrt(minus * minus) == 2.5 && errno == 0 && isnan(sqrt(minus)));
#if defined __GLIBC__ || defined _WIN32 /* musl never sets it */
    CHECK(errno == EDOM);
#endif
}
