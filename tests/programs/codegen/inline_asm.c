/* GCC's constraints, modifiers and clobbers. */
// targets: linux windows musl
#include "check.h"
#include <stdint.h>

__asm__(".macro triple register\n\tlea (\\register,\\register,2), \\register\n.endm\n"
        ".data\n.globl from_file_scope\nfrom_file_scope: .long 77\n.text");
extern int from_file_scope;
static int counter = 5;

OPAQUE static long long survives_clobbers(long long a, long long b, double x) {
    long long c = a * b, d = a - b;
    __asm__ volatile("xorl %%ebx, %%ebx; xorl %%esi, %%esi; xorl %%edi, %%edi; xorl %%r12d, %%r12d; xorl %%r15d, %%r15d\n\t"
                     "xorl %%ecx, %%ecx; xorps %%xmm0, %%xmm0; xorps %%xmm2, %%xmm2; xorps %%xmm6, %%xmm6"
                     : : : "rbx", "%rsi", "edi", "r12", "r15", "cl", "xmm0", "xmm2", "xmm6", "cc");
    return a + b + c + d + (long long)x;
}

OPAQUE static int first_match(const int *values, int wanted) {
    for (int index = 0;; index++) {
        int difference = wanted;
        __asm__ goto("subl %1, %0; jz %l[found]" : "+r"(difference) : "m"(values[index]) : "cc" : found);
        CHECK(difference == wanted - values[index]);
        continue;
    found:
        return index;
    }
}

static void registers(void) {
    unsigned a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(1), "2"(0));
    CHECK(d >> 26 & 1);
    unsigned __int128 product;
    __asm__("mulq %2" : "=A"(product) : "a"(1ull << 40), "r"(3ull << 40) : "cc");
    CHECK(product == (unsigned __int128)3 << 80);
    uint64_t sum;
    __asm__("movq %1, %0; addq %2, %0; addq %3, %0; addq %4, %0; addq %5, %0; addq %6, %0; addq %7, %0; addq %8, %0\n\t"
            "addq %9, %0; addq %10, %0; addq %11, %0; addq %12, %0; triple %0"
            : "=&r"(sum)
            : "r"(1ull), "r"(2ull), "r"(3ull), "r"(4ull), "r"(5ull), "r"(6ull), "r"(7ull), "r"(8ull), "r"(9ull), "r"(10ull),
              "r"(11ull), "r"(12ull)
            : "cc");
    CHECK(sum == 234);
    char text[8] = "", *to = text;
    const char *from = "copied";
    size_t count = 7;
    __asm__("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    CHECK(!strcmp(text, "copied") && to == text + 7 && count == 0);
}

static void templates(void) {
    unsigned short swapped = 0x1234;
    __asm__("xchgb %b0, %h0" : "+Q"(swapped));
    _Bool carry;
    unsigned char byte = 200;
    __asm__("add%z0 {%2, %0|%0, %2}" : "+q"(byte), "=@ccc"(carry) : "iq"((unsigned char)100));
    CHECK(swapped == 0x3412 && byte == 44 && carry);
    int pair[2] = {1, 2}, loops = 3, total = 0;
    __asm__("addl $%n2, %0; addl %3, %1" : "+m"(pair[1]), "+m"(counter) : "n"(10), "I"(31) : "cc");
    __asm__("again%=: addl %0, %1; decl %0; jnz again%=" : "+r"(loops), "+r"(total) : : "cc");
    CHECK(pair[1] == -8 && counter == 36 && total == 6);
    __asm__("" : "+r"(total) : : "memory");
    __asm__ volatile(".p2align 4");
    CHECK(total == 6);
}

static void floats(void) {
    typedef float four __attribute__((vector_size(16)));
    four lanes = {1, 2, 3, 4};
    int bits;
    __asm__("addps %0, %0" : "+x"(lanes));
    __asm__("movl %1, %0" : "=r"(bits) : "r"(1.0f));
    CHECK(lanes[3] == 8 && bits == 0x3f800000);
    for (int round = 0; round < 20; round++) {
        long double scaled, root, logarithm;
        __asm__("fscale" : "=t"(scaled) : "0"(3.0L), "u"(4.0L));
        __asm__("fsqrt" : "=t"(root) : "0"(scaled + 1));
        __asm__("fyl2x" : "=t"(logarithm) : "0"(8.0L), "u"(2.0L) : "st(1)");
        CHECK(root == 7 && logarithm == 6);
    }
}

int main(void) {
    registers(), templates(), floats();
    CHECK(survives_clobbers(5, 3, 100.5) == 125 && first_match((int[]){4, 8, 15, 16}, 15) == 2 && from_file_scope == 77);
}
