#ifndef _FENV_H
#define _FENV_H

#include <__system.h>

typedef __PER_SYSTEM(unsigned short, unsigned long) fexcept_t;

#ifdef __UCRT
typedef struct {
    unsigned long __control, __status;
} fenv_t;
static const fenv_t __default_fenv = { 0x3f00003f, 0 };
#define FE_DFL_ENV (&__default_fenv)
#else
typedef struct {
    unsigned __x87[7], __mxcsr;
} fenv_t;
#define FE_DFL_ENV ((const fenv_t *)-1)
#endif

#define FE_INVALID __PER_SYSTEM(0x01, 0x10)
#define FE_DIVBYZERO __PER_SYSTEM(0x04, 0x08)
#define FE_OVERFLOW __PER_SYSTEM(0x08, 0x04)
#define FE_UNDERFLOW __PER_SYSTEM(0x10, 0x02)
#define FE_INEXACT __PER_SYSTEM(0x20, 0x01)
#define FE_ALL_EXCEPT (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INEXACT)

#define FE_TONEAREST 0
#define FE_DOWNWARD __PER_SYSTEM(0x400, 0x100)
#define FE_UPWARD __PER_SYSTEM(0x800, 0x200)
#define FE_TOWARDZERO __PER_SYSTEM(0xc00, 0x300)

int feclearexcept(int);
int fegetexceptflag(fexcept_t *, int);
int feraiseexcept(int);
int fesetexceptflag(const fexcept_t *, int);
int fetestexcept(int);
int fegetround(void);
int fesetround(int);
int fegetenv(fenv_t *);
int feholdexcept(fenv_t *);
int fesetenv(const fenv_t *);
int feupdateenv(const fenv_t *);

#endif
