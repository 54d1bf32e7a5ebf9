/* With an argument, each of these takes a path that its training did not, and unwinds the stack from there. */
#include <alloca.h>
#include <execinfo.h>
#include <stdio.h>

static int is_unusual;

__attribute__((noinline)) static int depth(void) {
    void *frames[32];
    return backtrace(frames, 32);
}

__attribute__((always_inline)) static inline void report(const char *name, int x) {
    printf("%s %d\n", name, x);
    printf("at depth %d\n", depth());
    printf("and %d %d %d\n", x + 1, x * 3, x - 7);
}

__attribute__((noinline)) int framed(int x) {
    int sum = x + putchar('.');
    if (is_unusual)
        report("framed", sum);
    return sum + putchar('.') + x;
}

__attribute__((noinline)) int frameless(int x) {
    if (is_unusual)
        report("frameless", x);
    return x + 1;
}

__attribute__((noinline)) int dynamic(int x) {
    volatile char *room = alloca(x + 1);
    room[x] = 3;
    if (is_unusual)
        report("dynamic", x);
    return room[x];
}

__attribute__((noinline)) int tabled(int x) {
    switch (x + 4 * is_unusual) {
    case 0: return putchar('a') + 1;
    case 1: return putchar('b') * 2;
    case 2: return putchar('c') - 3;
    case 3: return putchar('d') ^ 4;
    case 4: report("four", x); return 5;
    case 5: report("five", x); return 6;
    case 6: return putchar('e') | 7;
    }
    return 0;
}

__attribute__((noinline)) int labelled(int x) {
    static const int offsets[] = {&&usual - &&usual, &&unusual - &&usual};
    goto *(&&usual + offsets[is_unusual]);
unusual:
    report("labelled", x);
usual:
    return x;
}

__attribute__((noinline)) void never_ran(void) { puts("never"); }

int main(int count, char **arguments) {
    is_unusual = count > 1;
    int sum = 0;
    for (int i = 0; i < (is_unusual ? 4 : 4000); i++)
        sum += framed(i % 4) + frameless(i % 4) + dynamic(i % 4) + tabled(i % 4) + labelled(i % 4);
    if (is_unusual)
        never_ran();
    printf("%d\n", sum);
}
