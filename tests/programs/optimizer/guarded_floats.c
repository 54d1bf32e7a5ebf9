// An operation that the source does not run raises no exception, and one that it runs is not folded away.
// flags: -lm
#include "check.h"
#include <fenv.h>
#include <float.h>
#include <math.h>

#define APART __attribute__((noipa)) static
#define RAISED(work) (feclearexcept(FE_ALL_EXCEPT), (work), fetestexcept(FE_ALL_EXCEPT))
#define GUARDED_LOOP(name, type, operation)                                                                            \
    APART void name(type *a, int count, int wanted, double x) {                                                        \
        for (int i = 0; i < count; i++)                                                                                \
            if (a[i] == wanted)                                                                                        \
                a[i] = operation;                                                                                      \
    }

GUARDED_LOOP(reciprocals, double, 1 / x)
GUARDED_LOOP(squares, double, x * x)
GUARDED_LOOP(differences, double, x - x)
GUARDED_LOOP(narrowed, float, (float)x)
GUARDED_LOOP(ordered, int, x < 1)
GUARDED_LOOP(truncated, int, (int)x)
GUARDED_LOOP(widened, float, (float)(count * 0x1000001LL))

APART int compared_if(int wanted, double x, double y) { return wanted ? x < y : 7; }

APART int bounded_if_number(double x) { return x == x && x < 1; }

APART void divided_where_nonzero(float *restrict a, const float *restrict b, int count) {
    for (int i = 0; i < count; i++)
        a[i] = b[i] != 0 ? 1 / b[i] : 0;
}

APART double overflows(void) {
    double large = DBL_MAX;
    return large * large;
}

APART double divides_by_zero(void) {
    double zero = 0;
    return 1 / zero;
}

APART double quotient_if_finite(double a, double b) {
    double quotient = a / b;
    if (fetestexcept(FE_DIVBYZERO))
        return -1;
    return quotient;
}

volatile double kept;

int main(void) {
    static double doubles[32];
    static float floats[32], zeros[32];
    static int ints[32];
    CHECK(!RAISED(reciprocals(doubles, 32, 1, 0)));
    CHECK(!RAISED(squares(doubles, 32, 1, DBL_MAX)));
    CHECK(!RAISED(differences(doubles, 32, 1, INFINITY)));
    CHECK(!RAISED(narrowed(floats, 32, 1, DBL_MAX)));
    CHECK(!RAISED(ordered(ints, 32, 1, NAN)));
    CHECK(!RAISED(truncated(ints, 32, 1, NAN)));
    CHECK(!RAISED(widened(floats, 31, 1, 0)));
    CHECK(!RAISED(compared_if(0, NAN, 1)));
    CHECK(!RAISED(bounded_if_number(NAN)));
    CHECK(!RAISED(divided_where_nonzero(floats, zeros, 32)));

    CHECK(RAISED(reciprocals(doubles, 32, 0, 0)) == FE_DIVBYZERO);
    CHECK(RAISED(kept = overflows()) & FE_OVERFLOW);
    CHECK(RAISED(kept = divides_by_zero()) == FE_DIVBYZERO);
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(quotient_if_finite(1, 0) == -1);
}
