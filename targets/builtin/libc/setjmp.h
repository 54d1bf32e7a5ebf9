#ifndef _SETJMP_H
#define _SETJMP_H

#include <__system.h>

#ifdef __UCRT
typedef struct __attribute__((__aligned__(16))) {
    unsigned long long __halves[2];
} jmp_buf[16];
/* longjmp unwinds to the frame that is given, and so runs the __finally blocks on the way. */
int _setjmp(jmp_buf, void *) __attribute__((__returns_twice__));
#define setjmp(buffer) _setjmp(buffer, __builtin_frame_address(0))
#else
typedef struct {
    long __words[25];
} jmp_buf[1];
int _setjmp(jmp_buf) __attribute__((__returns_twice__));
#define setjmp(buffer) _setjmp(buffer)
#endif

__NORETURN void longjmp(jmp_buf, int);

#endif
