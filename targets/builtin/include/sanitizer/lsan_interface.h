/* The leak checker of -fsanitize=address and -fsanitize=leak. */
#ifndef SANITIZER_LSAN_INTERFACE_H
#define SANITIZER_LSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

/* What a thread allocates between these two is never a leak. */
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_ignore_object(const void *object);

/* Further memory to look for pointers in. */
void __lsan_register_root_region(const void *start, size_t size);
void __lsan_unregister_root_region(const void *start, size_t size);

/* The first takes the place of the check at exit, and ends a program that leaks. The second says whether it does. */
void __lsan_do_leak_check(void);
int __lsan_do_recoverable_leak_check(void);

/* A program may define these. */
int __lsan_is_turned_off(void);
const char *__lsan_default_options(void);
const char *__lsan_default_suppressions(void);

#endif
