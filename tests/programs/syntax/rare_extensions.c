// flags: -lm
/* Mathematical functions in static initializers, `copy`, and the rarer builtins. */
#include "check.h"

double sqrt(double), pow(double, double), floor(double), round(double), fmod(double, double), ldexp(double, int);
float sqrtf(float);

#define ROOTS(root, one) {root(2 * one), root(one / 10), root(9 * one), root(one / 3), root(one * 0x1p-140), root(1e30 * one)}
static const double roots[] = ROOTS(sqrt, 1.0);
static const float float_roots[] = ROOTS(sqrtf, 1.0f);
static const double exact[] = {pow(2, 10), pow(10, -3), floor(-1.5), round(2.5), fmod(7.5, 2), ldexp(3, -2), 1 / sqrt(4)};
static const long double wide_root = __builtin_sqrtl(6.25L);

static void folding(void) {
    volatile double one = 1;
    volatile float float_one = 1;
    double computed[] = ROOTS(sqrt, one);
    float float_computed[] = ROOTS(sqrtf, float_one);
    double wanted[] = {1024, 0.001, -2, 3, 1.5, 0.75, 0.5};
    CHECK(!memcmp(roots, computed, sizeof roots));
    CHECK(!memcmp(float_roots, float_computed, sizeof float_roots));
    CHECK(!memcmp(exact, wanted, sizeof exact));
    CHECK(wide_root == 2.5);
}

static int started;
static char original __attribute__((aligned(64)));
static char copied __attribute__((copy(original)));
__attribute__((constructor)) static void start(void) { started++; }
__attribute__((copy(start))) static void start_too(void) { started++; }

struct holes { char first; struct { short low : 3; int whole; } inner[2]; union { char one; short two; } last; };

static void padding(void) {
    struct holes dirty, clean;
    memset(&dirty, 0xff, sizeof dirty);
    memset(&clean, 0, sizeof clean);
    clean.first = clean.inner[0].low = clean.inner[1].low = clean.inner[0].whole = clean.inner[1].whole = clean.last.two = -1;
    __builtin_clear_padding(&dirty);
    CHECK(!memcmp(&dirty, &clean, sizeof clean));
}

static inline __attribute__((always_inline)) int first_of(int first, ...) { return first; }

int main(void) {
    struct holes large = {0};
    int calls = 0;
    folding();
    padding();
    CHECK(__alignof__(copied) == 64 && (size_t)&copied % 64 == 0 && started == 2);
    CHECK(first_of(3, large, 1.0L, calls++) == 3 && calls == 1);
#ifdef __HAVE_SPECULATION_SAFE_VALUE
    CHECK(__builtin_speculation_safe_value(calls++) == 1 && *__builtin_speculation_safe_value(&calls, (int *)0) == 2);
#endif
}
