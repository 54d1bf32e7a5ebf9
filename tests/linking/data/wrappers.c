/* Uses what a built-in C library defines by itself or imports under another name. */
#define _DEFAULT_SOURCE
#include <complex.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

/* Wine's scanf lacks %a, and takes %s in a wide format for wide text. */
#ifdef _WIN32
#define REAL "%f"
#define NARROW "hs"
#else
#define REAL "%a"
#define NARROW "s"
#endif

static void last(void) {
    puts("quick");
    fflush(stdout);
}

static void on_fault(int number) { quick_exit(number != SIGSEGV); }

static void text(void) {
    char buffer[8], word[8];
    wchar_t wide[8];
    int count, number;
    float real;
    printf("%d %s\n", snprintf(buffer, sizeof buffer, "%d-%s", 1234, "abcdef"), buffer);
    printf("%d %zu %.1Lf %g%n\n", snprintf(0, 0, "%lld", -1LL << 40), sizeof buffer, 2.5L, 1e100, &count);
    printf("%d %d ", count, sscanf("12 ab 4s", "%d %7s " REAL "s", &number, word, &real));
    printf("%d %s %g\n", number, word, real);
    printf("%d ", swprintf(wide, 8, L"%s%ls", "ab", L"cd"));
    printf("%d ", wmemcmp(wide, L"abcd", 5));
    printf("%d %d\n", (int)(wmemchr(wide, 'c', 4) - wide), swprintf((wchar_t[3]){0}, 3, L"%d", 1234) < 0);
    printf("%d ", swscanf(L"7 xy", L"%d %" NARROW, &number, word));
    printf("%s %ls\n", word, wmemmove(wmemset(wide, 'z', 2), wide + 1, 2));
    printf("%s %s %d %d\n", strndup("abcdef", 3), strdup("g"), mbsinit(&(mbstate_t){0}) != 0, (int)imaxdiv(7, 2).rem);
}

static void numbers(void) {
    volatile float half = -0.5f;
    volatile double complex point = 3 + 4 * I;
    int exponent;
    printf("%g %g %g ", (fabsf)(half), ldexpf(half, 4), hypotf(3, half * 8));
    printf("%g ", frexpf(half * 12, &exponent));
    printf("%d %.3Lf %.1Lf %g %g\n", exponent, powl(2, half), strtold("1.5", 0), (cabs)(point), (cimag)((conj)(point)));
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    printf("%d\n", fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
}

static void times(void) {
    time_t later = 5000000000;
    struct tm parts;
    struct timespec now;
    gmtime_r(&later, &parts);
    printf("%d %d %g ", parts.tm_year, timegm(&parts) == later, difftime(later, 0));
    printf("%d %d %d\n", mktime(localtime(&later)) == later, time(0) > 1000000000, timespec_get(&now, TIME_UTC));
}

int main(int count, char **arguments, char **environment) {
    static jmp_buf jump;
    text();
    numbers();
    times();
    if (!setjmp(jump))
        longjmp(jump, 1);
    printf("%d %d %d\n", count, arguments[count] == 0, environment[0] != 0);
    at_quick_exit(last);
    signal(SIGSEGV, on_fault);
    return *(volatile int *)arguments[count];
}
