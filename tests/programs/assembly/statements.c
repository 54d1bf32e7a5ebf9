// targets: linux windows
// levels: -O0 -O2
// with: namesake.c
// What one `asm` statement leaves for the next, and what it keeps to itself.
#include "check.h"

__asm__(".macro add_twice amount, to\n.rept 2\naddl $\\amount, \\to\n.endr\n.endm\n.set STEP, 10");

// Without `.globl`, this is no rival to the other file's.
__asm__(".text\nnamesake: mov $1, %eax; ret");
int namesake(void), other_namesake(void);

static int with_macro(int value) {
    __asm__("add_twice STEP + 1, %0" : "+r"(value));
    return value;
}

// The code in the subsection must stay out of the way of the function's.
static int out_of_line(int value) {
    __asm__("test %0, %0; js 1f\n2:\n.subsection 1\n1: neg %0; jmp 2b\n.previous" : "+r"(value));
    return value;
}

static int from_another_section(void) {
    int value;
    __asm__(".pushsection .data\n1: .long 3f - 2f\n.popsection\n2: movl 1b(%%rip), %0\n3:" : "=a"(value));
    return value;
}

static int in_intel_syntax(int value) {
    __asm__(".intel_syntax noprefix\nlea eax, [rax + rax * 4 + STEP]\n.att_syntax" : "+a"(value));
    return value;
}

int main(void) {
    CHECK(namesake() == 1 && other_namesake() == 2);
    CHECK(with_macro(1) == 23);
    CHECK(out_of_line(-4) == 4 && out_of_line(5) == 5);
    CHECK(from_another_section() == 6);
    CHECK(in_intel_syntax(2) == 20);
}
