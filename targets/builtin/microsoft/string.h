/* Adds what C23 has and MinGW lacks. Older MinGW declares a wcstok of two arguments, which the UCRT's is not. */
#include <__system.h>
#define wcstok __mingw_declared_wcstok
#include_next <string.h>
#undef wcstok

wchar_t *wcstok(wchar_t *__restrict, const wchar_t *__restrict, wchar_t **__restrict);
#ifdef __HAS_C23
char *strndup(const char *, size_t);
#endif
