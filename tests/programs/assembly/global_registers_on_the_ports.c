// targets: aarch64 riscv64
#include "check.h"

#ifdef __aarch64__
register long counter __asm__("x19");
register int narrow __asm__("w28");
register char *platform __asm__("x18");
#else
register long counter __asm__("s1");
register int narrow __asm__("x27");
register char *thread __asm__("tp");
#endif

static volatile long inputs[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

OPAQUE static void bump(void) { counter++, narrow--; }

/* It wants every preserved register. */
#define SIXTEEN(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15)
#define LOAD(n) long v##n = inputs[n];
#define ADD(n) +v##n * inputs[n]
OPAQUE static long crowded(void) {
    SIXTEEN(LOAD)
    bump();
    return 0 SIXTEEN(ADD);
}

OPAQUE static long set_twice(long value) {
    counter = value;
    bump();
    counter = value;
    return counter;
}

int main(void) {
    long old_counter = counter, old_narrow;
#ifdef __aarch64__
    __asm__ volatile("mov %0, x28" : "=r"(old_narrow));
#else
    __asm__ volatile("mv %0, s11" : "=r"(old_narrow));
#endif
    counter = 40, narrow = 0;
    long sum = crowded(), before = counter;
    bump();
    CHECK(sum == 1496 && before == 41 && counter == 42 && narrow == -2);
    CHECK(set_twice(7) == 7 && counter == 7);
#ifdef __aarch64__
    platform = "text";
    bump();
    CHECK(*platform == 't');
    __asm__ volatile("mov x28, %0" : : "r"(old_narrow));
#else
    CHECK(thread == __builtin_thread_pointer());
    __asm__ volatile("mv s11, %0" : : "r"(old_narrow));
#endif
    counter = old_counter;
}
