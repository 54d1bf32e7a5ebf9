// Under -ffp-contract=fast a product is fused with a sum, except where FP_CONTRACT is off.
// flags: -ffp-contract=fast -Wall -Werror
// levels: -O1 -O2 -O3 -Os
#include "check.h"

#ifdef __x86_64__
#define FUSES __attribute__((noipa, target("fma")))
#else
#define FUSES __attribute__((noipa))
#endif

// Their product is 1 once it is rounded.
#define ABOVE (1 + 0x1p-30)
#define BELOW (1 - 0x1p-30)

FUSES static double plus(double a, double b, double c) { return a * b + c; }
FUSES static double minus(double a, double b, double c) { return a * b - c; }
FUSES static double from(double a, double b, double c) { return c - a * b; }
FUSES static double negated(double a, double b, double c) { return -(a * b) - c; }
FUSES static float narrow(float a, float b, float c) { return c + a * b; }

FUSES static double doubled(double a, double b) {
    double product = a * b;
    return product + product;
}

FUSES static void rows(double *restrict to, const double *a, const double *b, int n) {
    for (int i = 0; i < n; i++) to[i] -= a[i] * b[i];
}

FUSES static double in_block(double a, double b, double c) {
#pragma STDC FP_CONTRACT OFF
    return a * b + c;
}

FUSES static double after_block(double a, double b, double c) { return a * b + c; }

FUSES __attribute__((optimize("fp-contract=off"))) static double by_attribute(double a, double b, double c) {
    return a * b + c;
}

#pragma STDC FP_CONTRACT OFF
static inline double exact(double a, double b, double c) { return a * b + c; }
static inline __attribute__((always_inline)) double always_exact(double a, double b, double c) { return a * b + c; }
#pragma STDC FP_CONTRACT DEFAULT

FUSES static double calls_exact(double a, double b, double c) { return exact(a, b, c); }
FUSES static double inlines_exact(double a, double b, double c) { return always_exact(a, b, c); }

int main(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("fma")) return 0;
#endif
    CHECK(plus(ABOVE, BELOW, -1) == -0x1p-60 && minus(ABOVE, BELOW, 1) == -0x1p-60);
    CHECK(from(ABOVE, BELOW, 1) == 0x1p-60 && negated(ABOVE, BELOW, -1) == 0x1p-60);
    CHECK(narrow(1 + 0x1p-14f, 1 - 0x1p-14f, -1) == -0x1p-28f && doubled(ABOVE, BELOW) == 2);
    CHECK(after_block(ABOVE, BELOW, -1) == -0x1p-60);
    CHECK(in_block(ABOVE, BELOW, -1) == 0 && by_attribute(ABOVE, BELOW, -1) == 0);
    CHECK(calls_exact(ABOVE, BELOW, -1) == 0 && inlines_exact(ABOVE, BELOW, -1) == 0);

    double to[37], a[37], b[37];
    for (int i = 0; i < 37; i++) to[i] = 1, a[i] = ABOVE, b[i] = BELOW;
    rows(to, a, b, 37);
    for (int i = 0; i < 37; i++) CHECK(to[i] == 0x1p-60);
}
