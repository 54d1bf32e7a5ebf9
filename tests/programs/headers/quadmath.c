// targets: linux
// levels: -O2
// flags: -lquadmath
// stdout: 1.414213562373095048801688724210
/* The library lies in GCC's folder. */
#include <quadmath.h>
#include <stdint-gcc.h>
#include <stdio.h>

int main(void) {
    char text[64];
    quadmath_snprintf(text, sizeof text, "%.30Qf", sqrtq(2));
    puts(text);
    __complex128 root = csqrtq(-4);
    int32_t is_right = cimagq(root) == 2 && acosq(-1) == M_PIq && logq(2) == M_LN2q;
    is_right &= nextafterq(1, 2) - 1 == FLT128_EPSILON && nextafterq(HUGE_VALQ, 0) == FLT128_MAX;
    return !(is_right && nextafterq(0, 1) == FLT128_DENORM_MIN);
}
