// Wide vectors keep their upper halves wherever they have to leave their registers. tests/vector_operations also
// runs this with AVX-512.
// flags: -mavx2
// targets: linux windows
#include "../check.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif

typedef unsigned Vector __attribute__((vector_size(4 * LANES)));

static volatile unsigned one = 1;

static inline __attribute__((always_inline)) Vector ramp(unsigned start) {
    Vector lanes = {0};
    for (int i = 0; i < LANES; i++)
        lanes[i] = start + i * one;
    return lanes;
}

#define CHECK_LANES(vector, lane) \
    do { \
        Vector found = vector; \
        for (unsigned i = 0; i < LANES; i++) \
            CHECK(found[i] == (lane)); \
    } while (0)

#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define FORTY(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4) EIGHT(each, 5)

__attribute__((noipa)) static void more_than_fit(int rounds) {
#define DECLARE(n) Vector v##n = ramp(n);
#define STEP(n) v##n = v##n * 3 + (Vector)(v##n > 20) + 7;
#define VERIFY(n) CHECK_LANES(v##n, after(n + i, rounds));
    unsigned after(unsigned, int);
    FORTY(DECLARE)
    for (int round = 0; round < rounds; round++) {
        FORTY(STEP)
    }
    FORTY(VERIFY)
}

unsigned after(unsigned lane, int rounds) {
    while (rounds--)
        lane = lane * 3 - (lane > 20) + 7;
    return lane;
}

// This convention keeps xmm6, and only its low half.
__attribute__((noipa, ms_abi)) static void clear_upper_halves(void) {
    __asm__ volatile("vzeroupper");
}

__attribute__((noipa)) static void across_calls(int rounds) {
    Vector first = ramp(1), second = ramp(100);
    for (int round = 0; round < rounds; round++) {
        Vector old = first;
        clear_upper_halves();
        first = second;
        second = old + 1;
    }
    CHECK_LANES(first, 101 + i);
    CHECK_LANES(second, 3 + i);
}

__attribute__((noipa)) static void along_any_edge(const unsigned char *code) {
    static const void *const handlers[] = {&&add, &&swap, &&choose, &&stop};
    Vector top = ramp(1), below = ramp(10), old;
    goto *handlers[*code++];
add:
    top += below;
    goto *handlers[*code++];
swap:
    old = top, top = below, below = old;
    __asm__ goto("jmp %l0" : : : : add);
choose:
    switch (*code++) {
    case 0: top *= 2; break;
    case 1: below = top; break;
    case 2: top = below; // Falls through.
    case 3: below += 1; break;
    case 4: top -= 1;
    }
    goto *handlers[*code++];
stop:
    CHECK_LANES(top, 42 + 6 * i);
    CHECK_LANES(below, 12 + 2 * i);
}

static jmp_buf buffer;

__attribute__((noipa)) static void jump_back(void) {
    __asm__ volatile("vzeroupper");
    longjmp(buffer, 1);
}

__attribute__((noipa)) static void second_return(void) {
    Vector kept = ramp(5) * 2;
    if (!setjmp(buffer))
        jump_back();
    CHECK_LANES(kept, 10 + 2 * i);
}

__attribute__((noipa)) static Vector ninth(Vector a, Vector b, Vector c, Vector d, Vector e, Vector f, Vector g, double h,
                                           Vector i) {
    return a + b + c + d + e + f + g + (unsigned)h + i * 2;
}

__attribute__((noipa)) static Vector unnamed(int count, ...) {
    va_list list;
    va_start(list, count);
    Vector sum = {0};
    while (count--)
        sum += va_arg(list, Vector);
    va_end(list);
    return sum;
}

__attribute__((noipa)) static void on_the_stack(int size) {
    Vector v = ramp(0);
    volatile char moves_the_stack[size];
    moves_the_stack[0] = 1;
    CHECK_LANES(ninth(v, v, v, v, v, v, v, 4.0, ramp(1)), 9 * i + 6);
    CHECK_LANES(unnamed(2, v, ramp(3)), 2 * i + 3);
    Vector local = v, *volatile address = &local;
    CHECK((uintptr_t)address % sizeof local == 0);
}

__attribute__((noipa)) static void in_assembly(void) {
    Vector sum, a = ramp(1), b = ramp(2);
    __asm__("vpaddd %1, %2, %0" : "=x"(sum) : "x"(a), "v"(b));
    CHECK_LANES(sum, 3 + 2 * i);
    __asm__("vpaddd %x0, %x0, %x0" : "+x"(a));
    CHECK_LANES(a, i < 4 ? 2 + 2 * i : 0);
    __asm__("vpaddd %t0, %t0, %t0" : "+x"(b));
    CHECK_LANES(b, i < 8 ? 4 + 2 * i : 0);
#ifdef __AVX512F__
    unsigned short mask;
    __asm__("vpcmpeqd %g1, %g2, %0" : "=k"(mask) : "v"(a), "v"(b));
    CHECK(mask == 0xff00);
    __asm__("vmovdqa32 %1, %0%{%2%}" : "+v"(b) : "v"(sum), "Yk"(mask) : "zmm16", "k1");
    CHECK_LANES(b, (i < 8 ? 4 : 3) + 2 * i);
#endif
}

int main(void) {
    more_than_fit(3);
    across_calls(3);
    along_any_edge((const unsigned char[]){0, 1, 2, 0, 2, 3, 3});
    second_return();
    on_the_stack(16);
    on_the_stack(33);
    in_assembly();
    return 0;
}
