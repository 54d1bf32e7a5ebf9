/* The wrappers of the built-in C libraries are weak, so that a program may define some of a file's names itself. */
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#define WRAPPER __attribute__((weak))

/* The body of a function whose last named parameter is `format`, and that hands `arguments` to `call`. */
#define FORWARD(call)                                                                                                  \
    {                                                                                                                  \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        int result = call;                                                                                             \
        va_end(arguments);                                                                                             \
        return result;                                                                                                 \
    }

/* The scanf family for one type of character, given `scan_stream` and `scan_text` with the same infix. */
#define SCANF_FAMILY(w, character)                                                                                     \
    WRAPPER int vf##w##scanf(FILE *stream, const character *format, va_list arguments) {                               \
        return w##scan_stream(stream, format, arguments);                                                              \
    }                                                                                                                  \
    WRAPPER int vs##w##scanf(const character *text, const character *format, va_list arguments) {                      \
        return w##scan_text(text, format, arguments);                                                                  \
    }                                                                                                                  \
    WRAPPER int v##w##scanf(const character *format, va_list arguments) {                                              \
        return w##scan_stream(stdin, format, arguments);                                                               \
    }                                                                                                                  \
    WRAPPER int w##scanf(const character *format, ...) FORWARD(w##scan_stream(stdin, format, arguments))               \
    WRAPPER int f##w##scanf(FILE *stream, const character *format, ...)                                                \
        FORWARD(w##scan_stream(stream, format, arguments))                                                             \
    WRAPPER int s##w##scanf(const character *text, const character *format, ...)                                       \
        FORWARD(w##scan_text(text, format, arguments))
