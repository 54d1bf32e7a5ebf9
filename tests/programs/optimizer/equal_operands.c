// Operations whose two operands turn out to be one value, once ranges have simplified the second.
#include "check.h"

#define CASES(X) X(rem, %) X(div, /) X(sub, -) X(xor, ^) X(and, &) X(less, <) X(at_most, <=) X(equal, ==)

#define DEFINE(name, op)                                                                                               \
    __attribute__((noipa)) static unsigned name##_by_range(unsigned a) {                                               \
        return a >= 2 && a <= 5 ? a op (a % 11) : 99;                                                                  \
    }                                                                                                                  \
    __attribute__((noipa)) static unsigned name##_by_relation(unsigned a) {                                            \
        if (a > 200)                                                                                                   \
            return 99;                                                                                                 \
        unsigned b = a & 0xff;                                                                                         \
        return a >= b ? a op b : 98;                                                                                   \
    }                                                                                                                  \
    __attribute__((noipa)) static int name##_signed(int a) {                                                           \
        return a > 0 && a < 64 ? a op (a < 100 ? a : 100) : 99;                                                        \
    }
CASES(DEFINE)

int main(void) {
    for (volatile unsigned a = 2; a <= 5; a++) {
#define TRY(name, op)                                                                                                  \
    CHECK(name##_by_range(a) == (a op a));                                                                             \
    CHECK(name##_by_relation(a) == (a op a));                                                                          \
    CHECK(name##_signed(a) == (int)(a op a));
        CASES(TRY)
    }
}
