// targets: riscv64
// flags: -lm
#include "check.h"
#include <fenv.h>

int main(void) {
    __builtin_riscv_fsflags(FE_OVERFLOW);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_OVERFLOW);
    feraiseexcept(FE_INVALID);
    __builtin_riscv_pause();
    CHECK(__builtin_riscv_frflags() == (FE_OVERFLOW | FE_INVALID));
}
