// targets: aarch64 riscv64
#include "../check.h"

#ifdef __aarch64__
static void immediates_from_further_on(void) {
    long size, constant;
    __asm__("mov %0, #(2f - 1f); 1: nop; nop; 2:" : "=r"(size));
    CHECK(size == 8);
    __asm__("mov %0, #later; movk %0, :abs_g0_nc:later + 5; later = 0x30000" : "=r"(constant));
    CHECK(constant == 0x30005);
}

static void vector_literal(void) {
    unsigned long halves __attribute__((vector_size(16)));
    __asm__("ldr %q0, =0x0123456789abcdeffedcba9876543210" : "=w"(halves));
    CHECK(halves[0] == 0xfedcba9876543210 && halves[1] == 0x0123456789abcdef);
}

int main(void) {
    immediates_from_further_on();
    vector_literal();
}
#else
static long subtract_by_fields(long left, long right) {
    long difference;
    __asm__(".insn r OP, 0, 0x20, %0, %1, %2" : "=r"(difference) : "r"(left), "r"(right));
    return difference;
}

static long count_ones(long value) {
    long count;
    __asm__(".option push; .option arch, +zbb; cpop %0, %1; .option pop" : "=r"(count) : "r"(value));
    return count;
}

// libffi fills its image of the registers so.
OPAQUE static void whole_registers(const float *real, double *boxed, int number, long *extended) {
    __asm__("" : "=f"(*boxed) : "0"(*real));
    __asm__("" : "=r"(*extended) : "0"(number));
}

static void narrow_inputs_fill_their_registers(void) {
    volatile float one = 1;
    float real = one;
    union { double boxed; unsigned long bits; } image;
    long extended;
    whole_registers(&real, &image.boxed, -real, &extended);
    CHECK(image.bits == 0xffffffff3f800000 && extended == -1);
}

int main(void) {
    narrow_inputs_fill_their_registers();
    CHECK(subtract_by_fields(50, 8) == 42);
    CHECK(count_ones(0xf0f1) == 9);
}
#endif
