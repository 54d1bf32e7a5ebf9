/* glibc exports these only in forms that are told which module is asking. */
#include <stdlib.h>

extern void *__dso_handle __attribute__((visibility("hidden")));
int __cxa_atexit(void (*handler)(void), void *argument, void *module);
int __cxa_at_quick_exit(void (*handler)(void), void *module);

__attribute__((weak)) int atexit(void (*handler)(void)) { return __cxa_atexit(handler, 0, __dso_handle); }
__attribute__((weak)) int at_quick_exit(void (*handler)(void)) { return __cxa_at_quick_exit(handler, __dso_handle); }
