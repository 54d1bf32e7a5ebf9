/* The operands of inline assembly reach their C objects. */
// targets: linux windows musl
#include "check.h"

OPAQUE static int classify(int value) {
    __asm__ goto("testl %0, %0; js %l[negative]; jz %l2" : : "r"(value) : "cc" : negative, zero);
    return 1;
negative: return -1;
zero: return 0;
}

typedef int Wide __attribute__((vector_size(32)));
__attribute__((target("avx2"))) static int through_barrier(void) {
    Wide wide = {1, 2, 3, 4, 5, 6, 7, 8};
    __asm__("" : "+x"(wide));
    return wide[6];
}

int main(void) {
    struct { int field : 9, other : 9; } bits = {3, 4};
    int sum = 5, memory = 7;
    __asm__("addl %[addend], %0" : "+r"(sum) : [addend] "rm"(memory) : "cc");
    __asm__("incl %0" : "+m"(memory) : : "cc");
    __asm__("leal %c2(%q1), %0" : "=r"(sum) : "0"(sum), "i"(10 * 10));
    CHECK(sum == 112 && memory == 8);
    struct { short low, high; } pair = {1, 2};
    __asm__("roll $16, %0" : "+r"(pair) : : "cc");
    CHECK(pair.low == 2 && pair.high == 1 && bits.other == 4);
    register long long fixed __asm__("r10") = 21;
    __asm__("addq %%r10, %%r10" : "+r"(fixed) : : "cc");
    CHECK(fixed == 42);
    double root;
    __asm__("sqrtsd %1, %0" : "=x"(root) : "x"(81.0));
    CHECK(root == 9 && classify(-4) == -1 && classify(0) == 0 && classify(4) == 1);
    CHECK(!__builtin_cpu_supports("avx2") || through_barrier() == 7);
    __asm__("xchg %ax, %ax");
}
