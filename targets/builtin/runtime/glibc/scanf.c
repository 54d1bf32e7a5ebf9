/* Under their plain names, glibc's functions read %as as C89's GNU extension did. */
#include "../shared/variadic.h"

int scan_stream(FILE *stream, const char *format, va_list arguments) __asm__("__isoc99_vfscanf");
int scan_text(const char *text, const char *format, va_list arguments) __asm__("__isoc99_vsscanf");
int wscan_stream(FILE *stream, const wchar_t *format, va_list arguments) __asm__("__isoc99_vfwscanf");
int wscan_text(const wchar_t *text, const wchar_t *format, va_list arguments) __asm__("__isoc99_vswscanf");

SCANF_FAMILY(, char)
SCANF_FAMILY(w, wchar_t)
