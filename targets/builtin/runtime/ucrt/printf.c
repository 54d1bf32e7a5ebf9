/* The printf family, which Microsoft's headers define in line on top of a few common functions. */
#include "../shared/variadic.h"

typedef unsigned long long options;
enum { RETURN_FULL_LENGTH = 0x02, ISO_ROUNDING = 0x20 };

int __stdio_common_vfprintf(options, FILE *stream, const char *format, void *locale, va_list arguments);
int __stdio_common_vsprintf(options, char *text, size_t size, const char *format, void *locale, va_list arguments);
int __stdio_common_vfwprintf(options, FILE *stream, const wchar_t *format, void *locale, va_list arguments);
int __stdio_common_vswprintf(options, wchar_t *text, size_t size, const wchar_t *format, void *locale, va_list);

#define print(stream) __stdio_common_vfprintf(ISO_ROUNDING, stream, format, 0, arguments)
#define print_text(size) __stdio_common_vsprintf(ISO_ROUNDING | RETURN_FULL_LENGTH, text, size, format, 0, arguments)
#define wprint(stream) __stdio_common_vfwprintf(ISO_ROUNDING, stream, format, 0, arguments)

/* Unlike snprintf, swprintf fails when the text does not fit. */
static int wprint_text(wchar_t *text, size_t size, const wchar_t *format, va_list arguments) {
    int length = __stdio_common_vswprintf(ISO_ROUNDING | RETURN_FULL_LENGTH, text, size, format, 0, arguments);
    return length >= 0 && (size_t)length < size ? length : -1;
}

WRAPPER int vprintf(const char *format, va_list arguments) { return print(stdout); }
WRAPPER int vfprintf(FILE *stream, const char *format, va_list arguments) { return print(stream); }
WRAPPER int vsprintf(char *text, const char *format, va_list arguments) { return print_text(-1); }
WRAPPER int vsnprintf(char *text, size_t size, const char *format, va_list arguments) { return print_text(size); }
WRAPPER int printf(const char *format, ...) FORWARD(print(stdout))
WRAPPER int fprintf(FILE *stream, const char *format, ...) FORWARD(print(stream))
WRAPPER int sprintf(char *text, const char *format, ...) FORWARD(print_text(-1))
WRAPPER int snprintf(char *text, size_t size, const char *format, ...) FORWARD(print_text(size))

WRAPPER int vwprintf(const wchar_t *format, va_list arguments) { return wprint(stdout); }
WRAPPER int vfwprintf(FILE *stream, const wchar_t *format, va_list arguments) { return wprint(stream); }
WRAPPER int wprintf(const wchar_t *format, ...) FORWARD(wprint(stdout))
WRAPPER int fwprintf(FILE *stream, const wchar_t *format, ...) FORWARD(wprint(stream))

WRAPPER int vswprintf(wchar_t *text, size_t size, const wchar_t *format, va_list arguments) {
    return wprint_text(text, size, format, arguments);
}

WRAPPER int swprintf(wchar_t *text, size_t size, const wchar_t *format, ...)
    FORWARD(wprint_text(text, size, format, arguments))
