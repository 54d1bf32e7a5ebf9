// With FP_CONTRACT off a product is rounded before it is added, on processors that could fuse the two.
// flags: -ffp-contract=fast -Wall -Werror
#include "check.h"

#pragma STDC FP_CONTRACT OFF

__attribute__((noipa)) static double product_plus(double a, double b, double c) { return a * b + c; }

int main(void) { CHECK(product_plus(1 + 0x1p-30, 1 - 0x1p-30, -1) == 0); }
