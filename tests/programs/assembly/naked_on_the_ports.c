// targets: aarch64 riscv64
// flags: -fno-omit-frame-pointer -fstack-protector-all
#include "check.h"

#ifdef __aarch64__
#define ADD "add x0, x0, x1"
#define SCALE "lsl x0, x0, %0"
#define STACK "mov x0, sp; mov x19, x19"
#define KEPT "x19"
#define JUMP "b "
#else
#define ADD "add a0, a0, a1"
#define SCALE "slli a0, a0, %0"
#define STACK "mv a0, sp; mv s1, s1"
#define KEPT "s1"
#define JUMP "tail "
#endif

__attribute__((naked)) long scaled_sum(long a, long b) {
    __asm__(ADD);
    __asm__(SCALE : : "i"(2));
    __asm__("ret");
}

__attribute__((naked)) char *stack(int unused, ...) { __asm__(STACK "; ret" : : : KEPT); }

__attribute__((naked)) int forward(char *text, const char *format, ...) { __asm__(JUMP "sprintf"); }

int main(void) {
    char text[40];
    register char *own __asm__("sp");
    CHECK(scaled_sum(3, 4) == 28);
    CHECK(stack(0) == own);
    forward(text, "%d%d%d%d%d%d%d%d %.1f", 1, 2, 3, 4, 5, 6, 7, 8, 0.5);
    CHECK(!strcmp(text, "12345678 0.5"));
}
