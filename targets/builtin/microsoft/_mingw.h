/* Sets MinGW's headers up for the UCRT, with none of MinGW's own printf or x87 code. They all include this one. */
#ifndef _GANTRY_MINGW_H
#define _GANTRY_MINGW_H

#ifndef _UCRT
#define _UCRT
#endif
#undef __MSVCRT_VERSION__
#define __MSVCRT_VERSION__ 0xE00
#undef __USE_MINGW_ANSI_STDIO
#define __USE_MINGW_ANSI_STDIO 0

/* What %s and %c mean in a wide format. The two are zero, as ISO C says, unless <__wide_formats.h> gives them values. */
#if !defined __ASSEMBLER__ && !defined RC_INVOKED
__attribute__((__unused__)) static const unsigned __printf_options, __scanf_options;
#define __ISO_ROUNDING 0x20
#define _CRT_INTERNAL_LOCAL_PRINTF_OPTIONS (__printf_options | __ISO_ROUNDING)
#define _CRT_INTERNAL_LOCAL_SCANF_OPTIONS __scanf_options
#endif

#include_next <_mingw.h>

/* The keyword, unlike MinGW's macro, may follow `static`. */
#undef __forceinline

#endif
