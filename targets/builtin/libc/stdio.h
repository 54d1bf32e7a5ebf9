#ifndef _STDIO_H
#define _STDIO_H

#include <__system.h>
#define __need_size_t
#define __need_NULL
#include <stddef.h>

typedef __FILE FILE;

#ifdef __UCRT
typedef long long fpos_t;
FILE *__acrt_iob_func(unsigned);
#else
typedef struct {
    long __offset;
    __mbstate_t __state;
} fpos_t;
extern FILE *stdin, *stdout, *stderr;
#endif

#define stdin __PER_SYSTEM(stdin, (__acrt_iob_func(0)))
#define stdout __PER_SYSTEM(stdout, (__acrt_iob_func(1)))
#define stderr __PER_SYSTEM(stderr, (__acrt_iob_func(2)))

#define EOF (-1)
#define BUFSIZ __PER_SYSTEM(8192, 512)
#define FILENAME_MAX __PER_SYSTEM(4096, 260)
#define FOPEN_MAX __PER_SYSTEM(16, 20)
#define L_tmpnam __PER_SYSTEM(20, 260)
#define TMP_MAX __PER_SYSTEM(238328, 32767)
#define _IOFBF 0
#define _IOLBF __PER_SYSTEM(1, 0x40)
#define _IONBF __PER_SYSTEM(2, 4)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

int remove(const char *);
int rename(const char *, const char *);
FILE *tmpfile(void);
char *tmpnam(char *);

FILE *fopen(const char *__restrict, const char *__restrict);
FILE *freopen(const char *__restrict, const char *__restrict, FILE *__restrict);
int fclose(FILE *);
int fflush(FILE *);
void setbuf(FILE *__restrict, char *__restrict);
int setvbuf(FILE *__restrict, char *__restrict, int, size_t);

int printf(const char *__restrict, ...) __PRINTF(1, 2);
int fprintf(FILE *__restrict, const char *__restrict, ...) __PRINTF(2, 3);
int sprintf(char *__restrict, const char *__restrict, ...) __PRINTF(2, 3);
int vprintf(const char *__restrict, __builtin_va_list) __PRINTF(1, 0);
int vfprintf(FILE *__restrict, const char *__restrict, __builtin_va_list) __PRINTF(2, 0);
int vsprintf(char *__restrict, const char *__restrict, __builtin_va_list) __PRINTF(2, 0);
int scanf(const char *__restrict, ...) __SCANF(1, 2);
int fscanf(FILE *__restrict, const char *__restrict, ...) __SCANF(2, 3);
int sscanf(const char *__restrict, const char *__restrict, ...) __SCANF(2, 3);
#ifdef __HAS_C99
int snprintf(char *__restrict, size_t, const char *__restrict, ...) __PRINTF(3, 4);
int vsnprintf(char *__restrict, size_t, const char *__restrict, __builtin_va_list) __PRINTF(3, 0);
int vscanf(const char *__restrict, __builtin_va_list) __SCANF(1, 0);
int vfscanf(FILE *__restrict, const char *__restrict, __builtin_va_list) __SCANF(2, 0);
int vsscanf(const char *__restrict, const char *__restrict, __builtin_va_list) __SCANF(2, 0);
#endif

int fgetc(FILE *);
int getc(FILE *);
int getchar(void);
int ungetc(int, FILE *);
char *fgets(char *__restrict, int, FILE *__restrict);
int fputc(int, FILE *);
int putc(int, FILE *);
int putchar(int);
int fputs(const char *__restrict, FILE *__restrict);
int puts(const char *);
size_t fread(void *__restrict, size_t, size_t, FILE *__restrict);
size_t fwrite(const void *__restrict, size_t, size_t, FILE *__restrict);
#if __STDC_VERSION__ + 0 < 201112L
char *gets(char *) __attribute__((__deprecated__));
#endif

int fgetpos(FILE *__restrict, fpos_t *__restrict);
int fsetpos(FILE *, const fpos_t *);
int fseek(FILE *, long, int);
long ftell(FILE *);
void rewind(FILE *);

void clearerr(FILE *);
int feof(FILE *);
int ferror(FILE *);
void perror(const char *);

#endif
