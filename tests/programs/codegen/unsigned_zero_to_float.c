// An unsigned zero converts to +0 in every rounding mode, however the vector's conversion is spelled.
// flags: -lm
#include "check.h"
#include <fenv.h>

typedef unsigned long long words __attribute__((vector_size(16)));
typedef unsigned halves __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(16)));
typedef float singles __attribute__((vector_size(16)));

static volatile words wide = { 0, -1 };
static volatile halves narrow = { 0, -1 };

#define CONVERTS(Reals, largest, conversion) do { \
        volatile Reals reals = conversion; \
        CHECK(reals[0] == 0 && !__builtin_signbit(reals[0]) && reals[1] == largest); \
    } while (0)

OPAQUE static void convert(void) {
    CONVERTS(doubles, 0x1.fffffffffffffp63, __builtin_convertvector(wide, doubles));
    CONVERTS(singles, 0x1.fffffep31, __builtin_convertvector(narrow, singles));
}

int main(void) {
    fesetround(FE_DOWNWARD);
    convert();
}
