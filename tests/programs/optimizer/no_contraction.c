// By default a product is rounded before it is added, even on a processor that could fuse the two.
#include "check.h"

#pragma STDC FP_CONTRACT ON

#ifdef __x86_64__
__attribute__((target("fma")))
#endif
__attribute__((noipa)) static double product_plus(double a, double b, double c) { return a * b + c; }

int main(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("fma")) return 0;
#endif
    CHECK(product_plus(1 + 0x1p-30, 1 - 0x1p-30, -1) == 0);
}
