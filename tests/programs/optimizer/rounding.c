// Inexact operations are neither folded nor merged across a change of the rounding mode.
// flags: -frounding-math -lm
// targets: linux
#include "check.h"
#include <fenv.h>

__attribute__((noipa)) static int differs_by_mode(double a, double b) {
    fesetround(FE_UPWARD);
    double above = a / b;
    fesetround(FE_DOWNWARD);
    return above > a / b;
}

int main(void) {
    double one = 1, three = 3;
    fesetround(FE_UPWARD);
    double above = one / three;
    fesetround(FE_DOWNWARD);
    CHECK(above > one / three);
    CHECK(differs_by_mode(1, 3));
}
