// A statement may take all the registers, while other values live across it.
// targets: aarch64 riscv64
#include "check.h"

#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)
#define DECLARE(n) long in##n = next(), kept##n = next(), out##n;
#define OUTPUT(n) [out##n] "=&r"(out##n),
#define INPUT(n) [in##n] "r"(in##n),
#define ADD(n) "add %[out" #n "], %[in" #n "], %[in0]\n"
#define VERIFY(n) CHECK(out##n == 2 * n + 2 && kept##n == 2 * n + 2 && in##n == 2 * n + 1);

__attribute__((noipa)) static long next(void) {
    static long count;
    return ++count;
}

int main(void) {
    EACH(DECLARE)
    long last;
    __asm__(EACH(ADD) "add %[last], %[in11], %[in11]" : EACH(OUTPUT) [last] "=r"(last) : EACH(INPUT) "i"(0));
    EACH(VERIFY)
    CHECK(last == 46);
}
