// targets: linux windows
/* A function with force_align_arg_pointer works on a misaligned stack, and still finds its arguments there. */
#include "check.h"
#include <stdarg.h>
#include <stdint.h>

#define REALIGNED __attribute__((force_align_arg_pointer, noipa))

__attribute__((noipa)) static int is_aligned(volatile void *pointer) { return (uintptr_t)pointer % 16 == 0; }

__attribute__((noipa)) static int calls_aligned(void) {
    _Alignas(16) volatile char local[16];
    return is_aligned(local);
}

REALIGNED __attribute__((sysv_abi)) static int entry(int size) {
    _Alignas(16) volatile char local[16], array[size];
    return is_aligned(local) + is_aligned(array) + calls_aligned();
}

__attribute__((naked, sysv_abi)) static int call_misaligned(int size, void *function) { __asm__("call *%rsi; ret"); }

struct big { long long words[5]; };

REALIGNED static long long many(int a, int b, int c, int d, int e, int f, int g, struct big big, ...) {
    va_list list;
    va_start(list, big);
    return a + f + g + big.words[4] + va_arg(list, int);
}

REALIGNED static double few(int first, ...) {
    va_list list;
    va_start(list, first);
    for (int index = 0; index < 8; index++) first += va_arg(list, int);
    return first + va_arg(list, double);
}

REALIGNED static char *return_address(void) { return __builtin_return_address(0); }

__attribute__((noipa)) static int returns_here(void) { return (uintptr_t)(return_address() - (char *)returns_here) < 200; }

int main(void) {
    CHECK(call_misaligned(5, entry) == 3 && entry(5) == 3);
    CHECK(many(1, 0, 0, 0, 0, 20, 300, (struct big){{[4] = 4000}}, 50000) == 54321);
    CHECK(few(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5) == 45.5);
    CHECK(returns_here());
}
