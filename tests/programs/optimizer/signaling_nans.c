// An operation that changes no number still makes a signaling NaN quiet, and none is run on speculation.
// flags: -fsignaling-nans -lm
#include "check.h"
#include <fenv.h>

#ifndef __SUPPORT_SNAN__
#error "the option has a macro"
#endif

#define APART __attribute__((noipa)) static
#define RAISED(work) (feclearexcept(FE_ALL_EXCEPT), kept = (work), fetestexcept(FE_ALL_EXCEPT))

APART float times_one(float x) { return x * 1; }
APART float over_minus_one(float x) { return x / -1; }
APART float minus_zero(float x) { return x - 0; }
APART float through_double(float x) { return (float)(double)x; }
APART int equal_if(int wanted, float x, float y) { return wanted ? x == y : 7; }

volatile float kept, signaling = __builtin_nansf("");

int main(void) {
    CHECK(RAISED(times_one(signaling)) == FE_INVALID);
    CHECK(RAISED(over_minus_one(signaling)) == FE_INVALID);
    CHECK(RAISED(minus_zero(signaling)) == FE_INVALID);
    CHECK(RAISED(through_double(signaling)) == FE_INVALID);
    CHECK(RAISED(equal_if(1, signaling, 1)) == FE_INVALID);
    CHECK(RAISED(equal_if(0, signaling, 1)) == 0);
}
