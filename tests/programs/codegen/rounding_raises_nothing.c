// Rounding to an integral value raises no exception for a quiet NaN.
// flags: -lm
#include "../check.h"
#include <fenv.h>
#include <math.h>

static volatile double not_a_number = NAN, result;

int main(void) {
    feclearexcept(FE_ALL_EXCEPT);
    result = floor(not_a_number);
    result = ceil(not_a_number);
    result = trunc(not_a_number);
    CHECK(isnan(result) && !fetestexcept(FE_INVALID));
}
