/* With no options, the UCRT's common functions take %s and %c in wide formats as ISO C does. */
#include "../shared/variadic.h"

typedef unsigned long long options;

int __stdio_common_vfscanf(options, FILE *stream, const char *format, void *locale, va_list arguments);
int __stdio_common_vsscanf(options, const char *text, size_t size, const char *format, void *locale, va_list arguments);
int __stdio_common_vfwscanf(options, FILE *stream, const wchar_t *format, void *locale, va_list arguments);
int __stdio_common_vswscanf(options, const wchar_t *text, size_t size, const wchar_t *format, void *locale, va_list);

#define scan_stream(stream, format, arguments) __stdio_common_vfscanf(0, stream, format, 0, arguments)
#define scan_text(text, format, arguments) __stdio_common_vsscanf(0, text, -1, format, 0, arguments)
#define wscan_stream(stream, format, arguments) __stdio_common_vfwscanf(0, stream, format, 0, arguments)
#define wscan_text(text, format, arguments) __stdio_common_vswscanf(0, text, -1, format, 0, arguments)

SCANF_FAMILY(, char)
SCANF_FAMILY(w, wchar_t)
