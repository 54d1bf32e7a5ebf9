// Under FENV_ACCESS each operation runs where it stands, in the rounding mode of that moment, and even with -ffast-math.
// flags: -lm -ffast-math
#include "check.h"
#include <fenv.h>
#include <float.h>

#define APART __attribute__((noipa)) static
#define RAISED(work) (feclearexcept(FE_ALL_EXCEPT), (void)(work), fetestexcept(FE_ALL_EXCEPT))

static double third(double x) {
#pragma STDC FENV_ACCESS ON
    return x / 3;
}

APART int differs_through_inlining(double x) {
    double results[2];
    for (int i = 0; i < 2; i++) {
        fesetround(i ? FE_UPWARD : FE_DOWNWARD);
        results[i] = third(x);
    }
    fesetround(FE_TONEAREST);
    return results[0] < results[1];
}

APART int differs_in_a_block(void) {
    int differs;
    {
#pragma STDC FENV_ACCESS ON
        fesetround(FE_DOWNWARD);
        double below = 1.0 / 3;
        fesetround(FE_UPWARD);
        differs = below < 1.0 / 3;
        fesetround(FE_TONEAREST);
    }
    return differs;
}

// Neither pragma reaches this far, so the quotient is a constant.
APART double folded(void) { return 1.0 / 3; }

#pragma STDC FENV_ACCESS ON

APART double folded_in_a_block(void) {
#pragma STDC FENV_ACCESS OFF
    return 1.0 / 3;
}

#define DIFFERS(type, expression)                                                                                      \
    ({                                                                                                                 \
        fesetround(FE_DOWNWARD);                                                                                       \
        type below = expression;                                                                                       \
        fesetround(FE_UPWARD);                                                                                         \
        type above = expression;                                                                                       \
        fesetround(FE_TONEAREST);                                                                                      \
        below < above;                                                                                                 \
    })

typedef double pair __attribute__((vector_size(16)));

int main(void) {
    static const double at_translation = 1.0 / 3;
    double one = 1, zero = 0, large = DBL_MAX;
    long long odd = (1LL << 60) + 1;
    CHECK(differs_through_inlining(1));
    CHECK(differs_in_a_block());
    CHECK(DIFFERS(double, one / 3));
    CHECK(DIFFERS(double, 1.0 + 1e-30));
    CHECK(DIFFERS(float, (float)0.1));
    CHECK(DIFFERS(double, (double)odd));
    CHECK(DIFFERS(long double, one / 3.0L));
    CHECK(DIFFERS(double, ((pair){ one, one } / 3)[1]));
    CHECK(DIFFERS(double, __builtin_sqrt(one + one)));
    CHECK(!DIFFERS(double, folded()));
    CHECK(!DIFFERS(double, folded_in_a_block()));
    CHECK(!DIFFERS(double, at_translation));

    CHECK(RAISED(one / zero) == FE_DIVBYZERO);
    CHECK(RAISED(large * large) & FE_OVERFLOW);
    CHECK(RAISED(zero / zero) == FE_INVALID);
    CHECK(RAISED(1.0 / 3) == FE_INEXACT);
    CHECK(RAISED(one + one) == 0);
}
