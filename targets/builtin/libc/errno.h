#ifndef _ERRNO_H
#define _ERRNO_H

#include <__system.h>

int *__PER_SYSTEM(__errno_location, _errno)(void) __attribute__((__const__));
#define errno (*__PER_SYSTEM(__errno_location, _errno)())

#define EDOM 33
#define EILSEQ __PER_SYSTEM(84, 42)
#define ERANGE 34

/* The other values that the functions of ISO C leave in errno. */
#define EPERM 1
#define ENOENT 2
#define ESRCH 3
#define EINTR 4
#define EIO 5
#define ENXIO 6
#define E2BIG 7
#define ENOEXEC 8
#define EBADF 9
#define ECHILD 10
#define EAGAIN 11
#define ENOMEM 12
#define EACCES 13
#define EFAULT 14
#define EBUSY 16
#define EEXIST 17
#define EXDEV 18
#define ENODEV 19
#define ENOTDIR 20
#define EISDIR 21
#define EINVAL 22
#define ENFILE 23
#define EMFILE 24
#define ENOTTY 25
#define EFBIG 27
#define ENOSPC 28
#define ESPIPE 29
#define EROFS 30
#define EMLINK 31
#define EPIPE 32
#define EDEADLK __PER_SYSTEM(35, 36)
#define ENAMETOOLONG __PER_SYSTEM(36, 38)
#define ENOLCK __PER_SYSTEM(37, 39)
#define ENOSYS __PER_SYSTEM(38, 40)
#define ENOTEMPTY __PER_SYSTEM(39, 41)
#define EOVERFLOW __PER_SYSTEM(75, 132)
#define ENOTSUP __PER_SYSTEM(95, 129)
#define ETIMEDOUT __PER_SYSTEM(110, 138)

#endif
