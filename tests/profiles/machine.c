/* With no argument it takes its usual ways, and with one all the others. */
#include <stdio.h>
#include <stdlib.h>

static int increment(int x) { return x + 1; }
static int negate(int x) { return -x; }
static int square(int x) { return x % 1000 * (x % 1000); }
int (*operations[])(int) = {increment, negate, square};

__attribute__((noinline)) int dense(int code, int x) {
    switch (code) {
    case 10: return x / 3;
    case 11: return x ^ 5;
    case 12: return x * 7 % 1001;
    case 13: return x + 11;
    case 14: return x - 13;
    case 15: return x >> 1;
    default: return x | 1;
    }
}

__attribute__((noinline)) int sparse(long long code, int x) {
    switch (code) {
    case -70000: return x / 3;
    case -5: return x ^ 5;
    case 100: return x * 7 % 1001;
    case 2000: return x + 11;
    case 30000: return x - 13;
    case 400000: return x >> 1;
    case 5000000000: return x / 5;
    default: return x | 1;
    }
}

__attribute__((noinline)) void unused_in_training(int x) { printf("unusual %d\n", x); }

int main(int count, char **arguments) {
    static const long long codes[] = {-70000, -5, 100, 2000, 30000, 400000, 5000000000, 705032704, 0};
    int x = 1;
    for (int i = 0; i < 10000; i++) {
        int is_unusual = count > 1 || i % 50 == 0;
        x = operations[is_unusual ? i % 3 : 0](x);
        x = dense(is_unusual ? 8 + i % 9 : 13, x);
        x = sparse(is_unusual ? codes[i % 9] : 400000, x);
    }
    if (count > 1)
        unused_in_training(x);
    printf("%d\n", x);
}
