#ifndef _STDLIB_H
#define _STDLIB_H

#include <__system.h>
#define __need_size_t
#define __need_wchar_t
#define __need_NULL
#include <stddef.h>

typedef struct {
    int quot, rem;
} div_t;

typedef struct {
    long quot, rem;
} ldiv_t;

typedef struct {
    long long quot, rem;
} lldiv_t;

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __PER_SYSTEM(2147483647, 32767)

__PER_SYSTEM(size_t __ctype_get_mb_cur_max, int ___mb_cur_max_func)(void);
#define MB_CUR_MAX ((size_t)__PER_SYSTEM(__ctype_get_mb_cur_max, ___mb_cur_max_func)())

double atof(const char *);
int atoi(const char *);
long atol(const char *);
double strtod(const char *__restrict, char **__restrict);
long strtol(const char *__restrict, char **__restrict, int);
unsigned long strtoul(const char *__restrict, char **__restrict, int);

int rand(void);
void srand(unsigned);

void *malloc(size_t) __attribute__((__malloc__));
void *calloc(size_t, size_t) __attribute__((__malloc__));
void *realloc(void *, size_t);
void free(void *);

__NORETURN void abort(void);
__NORETURN void exit(int);
int atexit(void (*)(void));
char *getenv(const char *);
int system(const char *);

void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

int abs(int);
long labs(long);
div_t div(int, int);
ldiv_t ldiv(long, long);

int mblen(const char *, size_t);
int mbtowc(wchar_t *__restrict, const char *__restrict, size_t);
int wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *__restrict, const char *__restrict, size_t);
size_t wcstombs(char *__restrict, const wchar_t *__restrict, size_t);

#ifdef __HAS_C99
long long atoll(const char *);
float strtof(const char *__restrict, char **__restrict);
long double strtold(const char *__restrict, char **__restrict);
long long strtoll(const char *__restrict, char **__restrict, int);
unsigned long long strtoull(const char *__restrict, char **__restrict, int);
long long llabs(long long);
lldiv_t lldiv(long long, long long);
__NORETURN void _Exit(int);
#endif

#ifdef __HAS_C11
__NORETURN void quick_exit(int);
int at_quick_exit(void (*)(void));
#endif

/* The UCRT's free cannot release an over-aligned block, so it has no aligned_alloc. */
#if defined __HAS_C11 && !defined __UCRT
void *aligned_alloc(size_t, size_t) __attribute__((__malloc__));
#endif

#endif
