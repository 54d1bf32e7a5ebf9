/* RISC-V's constraints and modifiers. */
// targets: riscv64
#include "check.h"

static __thread int own;

OPAQUE static long write_call(int file, const char *text, long size) {
    register long number __asm__("a7") = 64, result __asm__("a0") = file;
    register const char *second __asm__("a1") = text;
    register long third __asm__("x12") = size;
    __asm__ volatile("ecall" : "=r"(result) : "r"(number), "0"(result), "r"(second), "r"(third) : "memory");
    return result;
}

OPAQUE static int classify(int value) {
    __asm__ goto("bltz %0, %l[negative]\n beqz %0, %l2" : : "r"(value) : : negative, zero);
    return 1;
negative: return -1;
zero: return 0;
}

OPAQUE static void ruin_registers(void) {
    __asm__ volatile("li s1, 0; li s11, 0; li ra, 0; li t6, 0; fmv.d.x fs1, zero" ::: "s1", "s11", "ra", "t6", "fs1");
}

int main(void) {
    CHECK(write_call(1, "written\n", 8) == 8 && write_call(-1, "", 0) == -9); // stdout: written
    CHECK(classify(4) == 1 && classify(-4) == -1 && classify(0) == 0);
    volatile long seed = 11;
    long kept = seed, also = seed + 1, first, second, extended;
    double real = seed, other = seed + 1, root;
    ruin_registers();
    CHECK(kept == 11 && also == 12 && real == 11 && other == 12);

    int place = 5, old;
    __asm__ volatile("amoadd.w %0, %z2, %1" : "=r"(old), "+A"(place) : "rJ"(2));
    CHECK(old == 5 && place == 7);
    __asm__("sw %z1, %0" : "=m"(place) : "rJ"(0));
    __asm__("add%i2 %0, %1, %2" : "=r"(first) : "r"(kept), "rI"(5));
    __asm__("add%i2 %0, %1, %2" : "=r"(second) : "r"(kept), "rI"(5000));
    __asm__("mv %0, %1" : "=r"(extended) : "r"((unsigned)-seed));
    __asm__("fsqrt.d %0, %1" : "=f"(root) : "f"(real - 2));
    CHECK(place == 0 && first == 16 && second == 5011 && extended == -11 && root == 3);

    register char *thread __asm__("tp");
    CHECK((unsigned long)((char *)&own - thread) < 4096);
}
