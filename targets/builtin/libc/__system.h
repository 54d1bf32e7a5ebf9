/* What the ISO C headers share. They describe two libraries, glibc and the UCRT, and are the same for both except
   where they test __UCRT or choose with __PER_SYSTEM. */

#ifndef __SYSTEM_H
#define __SYSTEM_H

#ifdef _WIN32
#define __UCRT 1
#define __PER_SYSTEM(glibc, ucrt) ucrt
typedef struct {
    unsigned long __character;
    unsigned short __count, __state;
} __mbstate_t;
#else
#define __PER_SYSTEM(glibc, ucrt) glibc
typedef struct {
    int __count;
    unsigned __character;
} __mbstate_t;
#endif

typedef struct __PER_SYSTEM(_IO_FILE, _iobuf) __FILE;

#define __NORETURN __attribute__((__noreturn__))
#define __PRINTF(format, first) __attribute__((__format__(__printf__, format, first)))
#define __SCANF(format, first) __attribute__((__format__(__scanf__, format, first)))

/* Names from later standards are left to programs that ask for strict ISO C of an earlier one. */
#if !defined __STRICT_ANSI__ || __STDC_VERSION__ + 0 >= 199901L
#define __HAS_C99 1
#endif
#if !defined __STRICT_ANSI__ || __STDC_VERSION__ + 0 >= 201112L
#define __HAS_C11 1
#endif
#if !defined __STRICT_ANSI__ || __STDC_VERSION__ + 0 >= 202311L
#define __HAS_C23 1
#endif

#endif
