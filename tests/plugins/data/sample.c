/* A little of every kind of instruction, call and control flow, for passes to work on. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct big { long a[5]; };
typedef int lanes __attribute__((vector_size(16)));

static const char *const names[] = {"zero", "one", "two"};
static _Thread_local int per_thread = 3;
static unsigned shared;

static int square(int x) { return x * x; }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int is_odd(int n);
static int is_even(int n) { return n == 0 || is_odd(n - 1); }
static int is_odd(int n) { return n != 0 && is_even(n - 1); }

static long spoil(struct big copy, int i) {
    copy.a[i] += 100;
    return copy.a[0] + copy.a[4];
}

static int sum(int count, ...) {
    va_list list;
    int total = 0;
    va_start(list, count);
    while (count--) total += va_arg(list, int);
    va_end(list);
    return total;
}

static int classify(int x) {
    switch (x) {
    case 0: return 7;
    case 1: case 2: return x + 9;
    case 3: x *= 5; /* fall through */
    case 4: return x - 1;
    case 5: return square(x);
    case 6: return 42;
    default: return -1;
    }
}

static void scale(int *restrict to, const int *restrict from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] * 3 + from[0];
}

int checksum(int n) {
    int from[n], to[8], total = 0;
    for (int i = 0; i < n; i++) from[i] = classify(i);
    scale(to, from, n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) total += to[j] ^ i;
    return total;
}

int main(int argc, char **argv) {
    struct big big = {{1, 2, 3, 4, 5}};
    int (*volatile through)(int) = square;
    lanes v = {argc, 2, 3, 4}, w = __builtin_shuffle(v * v + (lanes){5, 6, 7, 8}, (lanes){3, 2, 1, 0});
    char text[16];
    int assembled;
    (void)argv;
    __asm__("" : "=r"(assembled) : "0"(argc + 5));
    __atomic_fetch_add(&shared, 5u, __ATOMIC_SEQ_CST);
    __sync_val_compare_and_swap(&shared, 5u, 9u);
    strcpy(text, names[argc]);
    printf("%d %d %d %d\n", checksum(7 + argc), fibonacci(11 + argc), is_even(9 + argc), through(12));
    printf("%ld %ld %d\n", spoil(big, argc - 1), big.a[0], sum(3, 4, 5, argc));
    printf("%.3f %.3Lf %d\n", argc / 3.0 + 0.5f, argc / 7.0L, (int)(((__int128)argc << 70) >> 68));
    printf("%d %d %s %d %u %d\n", w[0], w[3], text, assembled, shared, per_thread++);
    return 0;
}
