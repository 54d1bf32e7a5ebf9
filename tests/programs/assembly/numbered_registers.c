// targets: linux windows
/* A register may be named by GCC's own number for it. */
#include "../check.h"

OPAQUE static long survives(long a, double b) {
    __asm__ volatile("xor %%eax, %%eax; xor %%edx, %%edx; xor %%ecx, %%ecx; xor %%edi, %%edi; pxor %%xmm0, %%xmm0; pxor %%xmm1, %%xmm1"
                     ::: "0", "1", "2", "5", "20", "21", "cc");
    return a + b;
}

int main(int argc, char **argv) {
    register long in_r9 __asm__("37") = 41;
    __asm__ volatile("inc %%r9d" : "+r"(in_r9));
    CHECK(in_r9 == 42);
    CHECK(survives(argc + 4, argc * 2.0) == 7);
}
