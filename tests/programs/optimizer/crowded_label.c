// Variables of every kind keep their values where so many jumps meet that some of them travel through memory.
#include "check.h"

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH(X) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3)

typedef int quad __attribute__((vector_size(16)));

__attribute__((noipa)) static int fails(int *left) { return --*left < 0; }

#define DECLARE(n)                                                                                                     \
    char small##n = 0;                                                                                                 \
    double real##n = 0;                                                                                                \
    __int128 wide##n = 0;                                                                                              \
    quad vector##n = { 0 };                                                                                            \
    struct { long member; } record##n = { 0 };
#define ASSIGN(n)                                                                                                      \
    if (fails(&left)) goto error;                                                                                      \
    small##n += n, real##n += n;                                                                                       \
    if (fails(&left)) goto error;                                                                                      \
    wide##n += (__int128)n << 64, vector##n += n, record##n.member += n;
#define ADD(n) sum += small##n + real##n + (wide##n >> 64) + vector##n[3] + record##n.member;

__attribute__((noipa)) static long total(int left) {
    long sum = 0;
    EACH(DECLARE)
    EACH(ASSIGN)
    EACH(ASSIGN)
error:
    EACH(ADD)
    return sum;
}

#define NUMBER(n) n,

int main(void) {
    static const int numbers[] = { EACH(NUMBER) };
    long expected = 0;
    for (int steps = 0; steps <= 96; steps++) {
        CHECK(total(steps) == expected);
        expected += numbers[steps / 2 % 24] * (steps % 2 ? 3 : 2);
    }
}
