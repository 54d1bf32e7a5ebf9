// A register variable that is never assigned reads its register.
#include "check.h"

#ifdef __x86_64__
#define STACK_POINTER "rsp"
#define FRAME_POINTER "rbp"
#else
#define STACK_POINTER "sp"
#define FRAME_POINTER "fp"
#endif

static int is_near(const volatile char *a, const volatile char *b) {
    return (unsigned long long)a - (unsigned long long)b + 4096 < 8192;
}

__attribute__((noinline)) static int through_cast(long long value) {
    int copy = value;
#ifdef __x86_64__
    register long long held __asm__("r10") = value;
    __asm__("mov %%r10d, %0" : "=a"(copy) : "r"((int)held));
#endif
    return copy;
}

int main(void) {
    register char *stack __asm__(STACK_POINTER);
    register char *frame __asm__(FRAME_POINTER);
    volatile char local = 0;
    CHECK(is_near(stack, &local));
    CHECK(frame == __builtin_frame_address(0));
    CHECK(through_cast(0x100000007) == 7);
}
