/* Frames that grow, frames that are over-aligned or large, arguments on the stack, and slots that share their bytes. */
#include "check.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

OPAQUE static int sum_bytes(volatile unsigned char *bytes, int count) {
    int sum = 0;
    while (count--) sum += bytes[count];
    return sum;
}

OPAQUE static long long ten(int a, int b, int c, int d, int e, int f, int g, double h, signed char i, long long j) {
    return a + b + c + d + e + f + g + (int)h + i + j;
}

static jmp_buf resume;
OPAQUE static void leave(void) { longjmp(resume, 1); }

/* The arguments on the stack lie below whatever `alloca` has given. */
OPAQUE static int everything_at_once(int size, int kept) {
    _Alignas(128) unsigned char aligned[40];
    unsigned char *grown = __builtin_alloca_with_align(size, 8 * 64);
    memset(aligned, 1, sizeof aligned), memset(grown, 2, size);
    int before = kept * 3;
    if (!setjmp(resume)) {
        unsigned char scoped[size * 100];
        memset(scoped, 3, sizeof scoped);
        CHECK(ten(1, 2, 3, 4, 5, 6, 7, 8, -9, size) == 27 + size && sum_bytes(scoped, size * 100) == size * 300);
        leave();
    }
    volatile uintptr_t addresses[] = {(uintptr_t)aligned, (uintptr_t)grown};
    CHECK(addresses[0] % 128 == 0 && addresses[1] % 64 == 0);
    return sum_bytes(aligned, sizeof aligned) + sum_bytes(grown, size) + before;
}

struct large { unsigned char bytes[1000]; };
OPAQUE static int by_value(int first, struct large left, long double middle, struct large right, int last) {
    left.bytes[0] = 0;
    return first + sum_bytes(left.bytes, 1000) + (int)middle + sum_bytes(right.bytes, 1000) + last;
}

OPAQUE static double mixed(double first, int count, ...) {
    va_list list;
    va_start(list, count);
    while (count--) first += va_arg(list, int), first += va_arg(list, double);
    va_end(list);
    return first;
}

#ifdef __x86_64__
#define CONVENTION(name) __attribute__((name))
#else
#define CONVENTION(name)
#endif

/* Each convention calls the other, with values live in the registers that only one of them keeps. */
OPAQUE CONVENTION(sysv_abi) static double system_v(double x, int n) { return n ? x * n + mixed(x, 1, n, 0.5) : x; }
OPAQUE CONVENTION(ms_abi) static double windows(double x, int n) { return system_v(x, n) + system_v(x, n + 1) * x + n; }

OPAQUE static int scopes(int which) {
    unsigned char outer[100];
    memset(outer, 1, sizeof outer);
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        { unsigned char first[100]; memset(first, 2, sizeof first); sum += sum_bytes(first, 100); }
        switch (which) {
            unsigned char bypassed[100];
        case 1:
            memset(bypassed, 3, sizeof bypassed);
            { unsigned char inner[100]; memset(inner, 4, sizeof inner); sum += sum_bytes(inner, 100); }
            sum += sum_bytes(bypassed, 100);
        }
    }
    return sum + sum_bytes(outer, 100);
}

OPAQUE static int pages(int depth) {
    unsigned char bytes[70000];
    bytes[0] = bytes[69999] = 1;
    return sum_bytes(bytes, 1) + sum_bytes(bytes + 69999, 1) + (depth ? pages(depth - 1) : 0);
}

int main(void) {
    CHECK(everything_at_once(123, 5) == 40 + 246 + 15);
    struct large ones;
    memset(&ones, 1, sizeof ones);
    CHECK(by_value(1, ones, 20.5L, ones, 300) == 2320 && ones.bytes[0] == 1);
    double (*volatile indirect)(double, int, ...) = mixed;
    CHECK(indirect(0.5, 9, 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8., 9, 9.) == 90.5);
    CHECK(windows(2, 3) == 11.5 + 14.5 * 2 + 3);
    CHECK(scopes(1) == 1900 && pages(9) == 20);
}
