/* Checks against the running library the facts that its calls depend on. */

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>
#include <assert.h>

static volatile double zero, one = 1, half = 0.5, huge = 1e308, sink;
static jmp_buf resume;
static volatile sig_atomic_t caught;

static void catch(int number) { caught = number; }

static int raises(int exception, double a, double b) {
    volatile double dividend = a, divisor = b;
    feclearexcept(FE_ALL_EXCEPT);
    sink = dividend / divisor;
    return fetestexcept(exception) == exception;
}

static void floating_point(void) {
    struct { fenv_t environment; char guard; } saved = { .guard = 7 };
    assert(fegetround() == FE_TONEAREST && !fegetenv(&saved.environment) && saved.guard == 7);
    assert(raises(FE_DIVBYZERO, one, zero) && raises(FE_INVALID, zero, zero) && raises(FE_OVERFLOW, huge, half));
    assert(raises(FE_UNDERFLOW, 1e-308, huge) && raises(FE_INEXACT, one, 3) && !raises(FE_INEXACT, one, half));
    assert(!fesetround(FE_UPWARD) && lrint(half) == 1);
    assert(!fesetround(FE_DOWNWARD) && lrint(-half) == -1);
    assert(!fesetenv(FE_DFL_ENV) && fegetround() == FE_TONEAREST);
    assert(ilogb(zero) == FP_ILOGB0 && ilogb(zero / zero) == FP_ILOGBNAN && fpclassify(1e-310) == FP_SUBNORMAL);
}

static void files(void) {
    char text[L_tmpnam + 32];
    int64_t wide;
    int_fast16_t fast;
    fpos_t start;
    FILE *file = tmpfile();
    assert(!setvbuf(file, NULL, _IOLBF, BUFSIZ) && !fgetpos(file, &start));
    fprintf(file, "%" PRId64 " 7", INT64_MIN);
    assert(!fsetpos(file, &start) && fscanf(file, "%" SCNd64 "%" SCNdFAST16, &wide, &fast) == 2);
    assert(wide == INT64_MIN && fast == 7 && getc(file) == EOF && !fclose(file));
    assert(!fopen("no such file", "r") && errno == ENOENT && strlen(tmpnam(text)) < L_tmpnam);
    assert(snprintf(text, sizeof text, "%.1Lf %zu", 2.5L, sizeof(int)) == 5 && !strcmp(text, "2.5 4"));
}

int main(void) {
    floating_point();
    files();
    time_t day = 86400;
    struct timespec now;
    assert(gmtime(&day)->tm_mday == 2 && timespec_get(&now, TIME_UTC) == TIME_UTC && now.tv_sec > day);
    assert(!strcmp(setlocale(LC_NUMERIC, "C"), "C") && *localeconv()->decimal_point == '.' && MB_CUR_MAX == 1);
    assert(iswctype(L'7', wctype("digit")) && towctrans(L'a', wctrans("toupper")) == L'A' && btowc(EOF) == WEOF);
    assert(lldiv(7, 2).rem == 1 && imaxdiv(7, 2).quot == 3 && strtol("99999999999999999999", NULL, 10) && errno == ERANGE);
    wchar_t words[] = L"a b", *rest = NULL;
    assert(*wcstok(words, L" ", &rest) == L'a' && rest == words + 2);
    assert(signal(SIGTERM, catch) == SIG_DFL && !raise(SIGTERM) && caught == SIGTERM);
    if (!setjmp(resume)) longjmp(resume, 1);
    fputs("done\n", stdout);
}
