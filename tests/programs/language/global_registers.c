// targets: linux windows musl
// A global register variable keeps its value across calls, and no function uses its register for anything else.
#include "check.h"
#include <setjmp.h>

register const unsigned char *next asm("r14");
register long long total asm("%r15");
register int steps asm("ebx");
register char *stack asm("rsp");

static jmp_buf escape;
static volatile long seeds[14] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 };

OPAQUE static void step(void) { total += *next++, steps++; }
OPAQUE __attribute__((pure)) static long doubled(void) { return 2 * total; }
OPAQUE static void leave(void) { longjmp(escape, 1); }

// It has more values than registers, so it would take the reserved ones if it could.
OPAQUE static long crowded(void)
{
    long a = seeds[0], b = seeds[1], c = seeds[2], d = seeds[3], e = seeds[4], f = seeds[5], g = seeds[6];
    long h = seeds[7], i = seeds[8], j = seeds[9], k = seeds[10], l = seeds[11], m = seeds[12], n = seeds[13];
    step();
    return a + b * c + d * e + f * g + h * i + j * k + l * m + n;
}

static long add(long a, long b) { return a + b; }

OPAQUE static long with_setjmp(void)
{
    return add(seeds[2] * seeds[3], ({
        if (setjmp(escape) == 0) {
            CHECK(crowded() + crowded() == 2 * 421);
            leave();
        }
        seeds[4];
    }));
}

int main(void)
{
    const unsigned char *callers_next = next;
    long long callers_total = total, callers_steps;
    asm volatile("mov %%rbx, %0" : "=r"(callers_steps));

    next = (const unsigned char[]){ 10, 20, 30, 40 }, total = 0, steps = 0;
    step();
    CHECK(crowded() == 421 && total == 30 && steps == 2 && *next == 30);
    long before = doubled();
    total = 100;
    CHECK(before == 60 && doubled() == 200);
    asm("add $5, %0" : "+r"(total));
    long long seen;
    asm volatile("mov %%r15, %0" : "=r"(seen));
    CHECK(seen == 105 && total == 105);
    CHECK(with_setjmp() == 17);
    char local;
    CHECK(&local - stack < 4096 && stack - &local < 4096);

    next = callers_next, total = callers_total;
    asm volatile("mov %0, %%rbx" : : "r"(callers_steps));
}
