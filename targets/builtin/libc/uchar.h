#ifndef _UCHAR_H
#define _UCHAR_H

#include <__system.h>
#define __need_size_t
#include <stddef.h>

#ifndef __MBSTATE_T
#define __MBSTATE_T
typedef __mbstate_t mbstate_t;
#endif

typedef __CHAR16_TYPE__ char16_t;
typedef __CHAR32_TYPE__ char32_t;
#if __STDC_VERSION__ + 0 >= 202311L
typedef unsigned char char8_t;
#endif

size_t mbrtoc16(char16_t *__restrict, const char *__restrict, size_t, mbstate_t *__restrict);
size_t c16rtomb(char *__restrict, char16_t, mbstate_t *__restrict);
size_t mbrtoc32(char32_t *__restrict, const char *__restrict, size_t, mbstate_t *__restrict);
size_t c32rtomb(char *__restrict, char32_t, mbstate_t *__restrict);

#endif
