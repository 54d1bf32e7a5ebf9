#ifndef _SETJMP_H
#define _SETJMP_H

#include <__system.h>

#ifdef __UCRT
typedef struct __attribute__((__aligned__(16))) {
    unsigned long long __halves[2];
} jmp_buf[16];
/* With no frame given, longjmp restores the registers and unwinds nothing. */
int _setjmp(jmp_buf, void *) __attribute__((__returns_twice__));
#define setjmp(buffer) _setjmp(buffer, 0)
#else
typedef struct {
    long __words[25];
} jmp_buf[1];
int _setjmp(jmp_buf) __attribute__((__returns_twice__));
#define setjmp(buffer) _setjmp(buffer)
#endif

__NORETURN void longjmp(jmp_buf, int);

#endif
