/* The other functions of ISO C that ucrtbase.dll does not export. */
#include "../shared/variadic.h"
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int _gmtime64_s(struct tm *result, const time_t *time);
int _localtime64_s(struct tm *result, const time_t *time);
size_t strnlen(const char *text, size_t most);
int _crt_at_quick_exit(void (*handler)(void));

WRAPPER int at_quick_exit(void (*handler)(void)) { return _crt_at_quick_exit(handler); }

WRAPPER float fabsf(float value) { return copysignf(value, 1); }
WRAPPER float frexpf(float value, int *exponent) { return frexp(value, exponent); }
WRAPPER float ldexpf(float value, int exponent) { return ldexp(value, exponent); }

/* A sysroot's <float.h> declares it, and its libraries have it for another long double. */
WRAPPER long double _chgsignl(long double value) { return -value; }

WRAPPER struct tm *gmtime_r(const time_t *time, struct tm *result) { return _gmtime64_s(result, time) ? 0 : result; }
WRAPPER struct tm *localtime_r(const time_t *time, struct tm *result) { return _localtime64_s(result, time) ? 0 : result; }

WRAPPER char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : 0;
}

WRAPPER int feraiseexcept(int exceptions) {
    static const struct {
        int exception;
        double dividend, divisor;
    } causes[] = {
        {FE_INVALID, 0, 0}, {FE_DIVBYZERO, 1, 0}, {FE_OVERFLOW, 0x1p1000, 0x1p-1000},
        {FE_UNDERFLOW, 0x1p-1000, 0x1p1000}, {FE_INEXACT, 1, 3},
    };
    for (size_t index = 0; index < sizeof causes / sizeof *causes; index++) {
        if (exceptions & causes[index].exception) {
            volatile double dividend = causes[index].dividend, raises = dividend / causes[index].divisor;
        }
    }
    return 0;
}

WRAPPER int feupdateenv(const fenv_t *environment) {
    int raised = fetestexcept(FE_ALL_EXCEPT);
    return fesetenv(environment) || feraiseexcept(raised);
}

/* The UCRT's streams have no orientation: each takes both kinds of character. */
WRAPPER int fwide(FILE *stream, int mode) { return mode; }

WRAPPER int mbsinit(const mbstate_t *state) { return !state || !memcmp(state, "\0\0\0", 4); }

WRAPPER wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
    for (; count; text++, count--) {
        if (*text == wanted)
            return (wchar_t *)text;
    }
    return 0;
}

WRAPPER int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) {
    for (; count; left++, right++, count--) {
        if (*left != *right)
            return *left < *right ? -1 : 1;
    }
    return 0;
}

WRAPPER wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }
WRAPPER wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) { return memmove(to, from, count * sizeof *to); }

WRAPPER wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count) {
    while (count)
        to[--count] = value;
    return to;
}
