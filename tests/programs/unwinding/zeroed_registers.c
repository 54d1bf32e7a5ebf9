// targets: linux
// flags: -fzero-call-used-regs=used-gpr
/* What a caller finds in the registers that a call may change. */
#include "check.h"

#define ZEROES(which) __attribute__((zero_call_used_regs(which), noipa))
#define BODY { __asm__ volatile("mov $7, %%r10d; mov $7, %%edx; pcmpeqd %%xmm9, %%xmm9" ::: "r10", "rdx", "xmm9"); return 5; }

__attribute__((noipa)) static int by_option(void) BODY
ZEROES("skip") static int skip(void) BODY
ZEROES("used") static int used(void) BODY
ZEROES("used-arg") static int used_arg(void) BODY
ZEROES("all") static int all(void) BODY
ZEROES("all-gpr") static int all_gpr(void) BODY
ZEROES("all-arg") static int all_arg(void) BODY
ZEROES("all") static _Complex long double x87_pair(void) { return __builtin_complex(1.0L, 2.0L); }
ZEROES("all") static struct pair { long whole; double real; } mixed_pair(void) { return (struct pair){3, 4}; }

enum { USED = 1, USED_ARGUMENT = 2, USED_VECTOR = 4, OTHER = 8, OTHER_ARGUMENT = 16, OTHER_VECTOR = 32 };

/* Gives the bits of the registers that are zero after the call. */
static int zeros_after(int (*function)(void)) {
    long after[7];
    __asm__ volatile("mov %%rsp, %%r12; sub $128, %%rsp; and $-16, %%rsp\n"
                     "mov $1, %%r11d; mov $1, %%r9d; pcmpeqd %%xmm14, %%xmm14; call *%%rax; mov %%r12, %%rsp\n"
                     "mov %%r10, (%%rbx); mov %%rdx, 8(%%rbx); movq %%xmm9, 16(%%rbx)\n"
                     "mov %%r11, 24(%%rbx); mov %%r9, 32(%%rbx); movq %%xmm14, 40(%%rbx); mov %%rax, 48(%%rbx)"
                     : "+a"(function)
                     : "b"(after)
                     : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4",
                       "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory");
    CHECK((int)after[6] == 5);
    int zeros = 0;
    for (int index = 0; index < 6; index++) zeros |= !after[index] << index;
    return zeros;
}

int main(void) {
    CHECK(zeros_after(skip) == 0);
    CHECK((zeros_after(by_option) & ~(OTHER | OTHER_ARGUMENT)) == (USED | USED_ARGUMENT));
    CHECK((zeros_after(used) & 7) == (USED | USED_ARGUMENT | USED_VECTOR));
    CHECK((zeros_after(used_arg) & ~OTHER_ARGUMENT) == USED_ARGUMENT);
    CHECK(zeros_after(all) == 63);
    CHECK(zeros_after(all_gpr) == (USED | USED_ARGUMENT | OTHER | OTHER_ARGUMENT));
    CHECK(zeros_after(all_arg) == (USED_ARGUMENT | OTHER_ARGUMENT));
    CHECK(x87_pair() == __builtin_complex(1.0L, 2.0L) && mixed_pair().whole == 3 && mixed_pair().real == 4);
}
