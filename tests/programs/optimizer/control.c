// Branches, counters and calls at the edges of what the passes may assume.
#include "check.h"
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
// flags: -lm

#define SEALED __attribute__((noipa))

SEALED static int wraps(unsigned char start) { int n = 0; for (unsigned char c = start; c != 3; c++) n++; return n; }
SEALED static int strides(int from, int to) { int i = from; while (i <= to) i += 3; return i; }
SEALED static unsigned down(unsigned n) { unsigned steps = 0; for (; n > 5; n -= 4) steps++; return steps * 100 + n; }
SEALED static int once(int i, int end) { do i += 2; while (i < end); return i; }
SEALED static int wrapped_index(const char *p, unsigned from) { int sum = 0; for (unsigned i = from; i != from + 4; i++) sum += p[i + 2]; return sum; }
SEALED static int unrolled_search(const int *p, int x) { int i; for (i = 0; i < 4; i++) if (p[i] == x) break; return i; }
SEALED static int column(const int (*m)[5], int n, int j) { int sum = 0; for (int i = 0; i < n; i++) sum += m[i][j] * (i * j); return sum; }
SEALED static int divides_if_asked(int n, int a, int b) { int sum = 0; for (int i = 0; i < n; i++) if (b) sum += a / b + i; return sum; }
SEALED static int overflows_if_asked(int n, int x, int ask) { int sum = 0; for (int i = 0; i < n; i++) if (ask && x + 1 > 5) sum += i; return sum + (x == INT_MAX); }

SEALED static int two_entries(int n, int skip) {
    int sum = 0;
    if (skip) goto middle;
    while (n > 0) {
        sum += n;
    middle:
        sum ^= n--;
    }
    return sum;
}

SEALED static int correlated(int x, int y) {
    int kind = 0, seen = 0;
    if (x > 10) kind = 1, seen = y;
    else if (x < 0) kind = 2;
    if (kind == 1) seen += 100;
    if (x > 5) seen += 1000;
    if ((unsigned)x > 20) seen += 10000;
    return seen + kind;
}

SEALED static int is_digit(int c) { if (c >= '0' && c <= '9') return 7; return 2; }
SEALED static int is_outside(unsigned c) { return c < 5 || c > 0x80000001u; }

SEALED static long long table(int x) {
    switch (x) {
    case 3: return -1;
    case 4: return 200;
    case 5: return 1LL << 40;
    case 6: return 0;
    case 8: return -129;
    default: return 9;
    }
}

SEALED static int flag_stays(int n) { int flag = 1; while (n--) if (flag != 1) flag = 2; return flag; }
SEALED static int quarter(int x) { return x / 4 * 100 + x % 4; }
SEALED static int parity(int x) { return (x % 2 ? 1 : 0) + (x % 4 == 3) * 10 + (x % 8 == 0) * 100; }
SEALED static unsigned rotated(unsigned x, int n) { return x << n | x >> (-n & 31); }
SEALED static int sign_of_field(int x) { return (int)((unsigned)x << 24) >> 24; }
SEALED static long elements(const char (*a)[12], const char (*b)[12]) { return a - b; }
SEALED static int is_not_less(double a, double b) { return !(a < b); }
SEALED static double plus_zero(double x) { return x + 0.0; }

static unsigned factorial(unsigned n) { return n ? n * factorial(n - 1) : 1; }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int chain(const int *outer, int n) { int own = *outer + n; return n ? chain(&own, n - 1) : *outer + own; }
SEALED static int read_it(const int *p) { volatile int clobber[16] = {0}; return *p + clobber[3]; }
SEALED static int lends_its_frame(int x) { int local = x; return read_it(&local); }

static int calls;
__attribute__((noinline)) static int counts(int unused, int step) { return calls += step; }
__attribute__((noinline)) static int reads(void) { return calls; }
static int never_written = 3, written_elsewhere = 3, *volatile elsewhere = &written_elsewhere;

static void counters(void) {
    CHECK(wraps(250) == 9 && wraps(3) == 0);
    CHECK(strides(1, 10) == 13 && strides(1, 9) == 10 && strides(5, 4) == 5 && strides(-7, -7) == -4);
    CHECK(down(14) == 302 && down(5) == 5 && down(9) == 105);
    CHECK(once(7, 3) == 9 && once(0, 5) == 6);
    CHECK(wrapped_index("\1\2\3\4", UINT_MAX - 1) == 10);
    int list[] = {5, 6, 7, 8}, matrix[3][5] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    CHECK(unrolled_search(list, 5) == 0 && unrolled_search(list, 8) == 3 && unrolled_search(list, 9) == 4);
    CHECK(column(matrix, 3, 2) == 48);
    CHECK(divides_if_asked(3, 8, 0) == 0 && divides_if_asked(3, 8, 2) == 15);
    CHECK(overflows_if_asked(3, INT_MAX, 0) == 1 && overflows_if_asked(3, 9, 1) == 3);
    CHECK(two_entries(3, 0) == 0 && two_entries(3, 1) == 9);
}

static void branches(void) {
    CHECK(correlated(11, 1) == 1102 && correlated(7, 1) == 1000 && correlated(-1, 1) == 10002 && correlated(21, 0) == 11101);
    CHECK(is_digit('0') == 7 && is_digit('9') == 7 && is_digit('/') == 2 && is_digit(':') == 2 && is_digit(INT_MIN) == 2);
    CHECK(is_outside(4) && !is_outside(5) && !is_outside(0x80000001u) && is_outside(0x80000002u));
    CHECK(table(2) == 9 && table(3) == -1 && table(5) == 1LL << 40 && table(7) == 9 && table(8) == -129 && table(9) == 9);
    CHECK(flag_stays(5) == 1);
}

static void arithmetic(void) {
    char rows[3][12];
    CHECK(quarter(-7) == -103 && quarter(7) == 103);
    CHECK(parity(-1) == 1 && parity(7) == 11 && parity(-8) == 100 && parity(-5) == 1);
    CHECK(rotated(0x80000001u, 0) == 0x80000001u && rotated(0x80000001u, 4) == 0x18);
    CHECK(sign_of_field(0x1280) == -128);
    CHECK(elements(rows, rows + 2) == -2);
    CHECK(is_not_less(NAN, 1) && !is_not_less(0, 1));
    CHECK(!signbit(plus_zero(-0.0)));
}

static void functions(void) {
    volatile int five = 5;
    volatile double minus_one = -1;
    CHECK(factorial(five) == 120 && fibonacci(five * 2) == 55);
    CHECK(chain(&(int){0}, five) == 30 && lends_its_frame(7) == 7);
    int before = reads();
    counts(1, 2);
    counts(five, 2);
    CHECK(reads() == before + 4);
    *elsewhere = 4;
    CHECK(never_written == 3 && written_elsewhere == 4);
    errno = 0;
    CHECK(isnan(sqrt(minus_one)));
#ifdef __GLIBC__
    CHECK(errno == EDOM);
#endif
    char text[] = "abcdefghijk";
    text[five] = 'F';
    CHECK(!memcmp(text, "abcdeFghijk", 11) && memcmp(text, "abcdeFghijK", 11) && memcmp(text, "abcdef", 6) < 0);
}

int main(void) {
    counters();
    branches();
    arithmetic();
    functions();
}
