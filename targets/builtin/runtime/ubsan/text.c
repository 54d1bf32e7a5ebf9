/* Formats numbers without the C library, whose printf differs between targets and may be what is being checked. */
#include "report.h"

static void put(struct text *text, char byte) {
    if (text->length < sizeof text->bytes - 1)
        text->bytes[text->length++] = byte;
    text->bytes[text->length] = 0;
}

static void put_string(struct text *text, const char *string) {
    while (*string)
        put(text, *string++);
}

static void put_number(struct text *text, u64 number, unsigned base, int fewest_digits) {
    if (number >= base || fewest_digits > 1)
        put_number(text, number / base, base, fewest_digits - 1);
    put(text, "0123456789abcdef"[number % base]);
}

__int128 integer_of(const struct type *type, value bits) {
    if (bits_of(type) > 64) {
        __int128 wide;
        __builtin_memcpy(&wide, (const void *)bits, sizeof wide);
        return wide;
    }
    unsigned spare = 64 - bits_of(type);
    if (type->width & 1)
        return (long long)(bits << spare) >> spare;
    return bits << spare >> spare;
}

int is_negative(const struct type *type, value bits) {
    return (type->width & 1) && integer_of(type, bits) < 0;
}

static void put_integer(struct text *text, const struct type *type, value bits) {
    __int128 number = integer_of(type, bits);
    int fits = type->width & 1 ? number == (long long)number : number == (u64)number;
    if (!fits) {
        put_string(text, "0x");
        put_number(text, (u64)(number >> 64), 16, 16);
        put_number(text, (u64)number, 16, 16);
    } else if (number < 0) {
        put(text, '-');
        put_number(text, -(u64)number, 10, 1);
    } else {
        put_number(text, (u64)number, 10, 1);
    }
}

enum { DIGITS = 6, LEAST_WITH_ALL_DIGITS = 100000 };

/* The first digits of a positive number, rounded to even, and the power of ten of the first. */
static unsigned leading_digits(long double real, int *exponent) {
    long double unit = 1;
    *exponent = DIGITS - 1;
    for (; real / unit >= 10 * LEAST_WITH_ALL_DIGITS; ++*exponent)
        unit *= 10;
    for (real /= unit; real < LEAST_WITH_ALL_DIGITS; --*exponent)
        real *= 10;
    unsigned digits = real;
    long double rest = real - digits;
    digits += rest > 0.5L || (rest == 0.5L && digits % 2);
    if (digits < 10 * LEAST_WITH_ALL_DIGITS)
        return digits;
    ++*exponent;
    return LEAST_WITH_ALL_DIGITS;
}

/* As %g does. */
static void put_real(struct text *text, long double real) {
    if (__builtin_signbit(real)) {
        put(text, '-');
        real = -real;
    }
    if (real == 0 || !__builtin_isfinite(real))
        return put_string(text, real == 0 ? "0" : real == real ? "inf" : "nan");
    int exponent;
    u64 digits = leading_digits(real, &exponent), unit = 1;
    int is_scientific = exponent < -4 || exponent >= DIGITS;
    int decimals = DIGITS - 1 - (is_scientific ? 0 : exponent);
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    for (int place = 0; place < decimals; place++)
        unit *= 10;
    put_number(text, digits / unit, 10, 1);
    if (decimals > 0) {
        put(text, '.');
        put_number(text, digits % unit, 10, decimals);
    }
    if (is_scientific) {
        put_string(text, exponent < 0 ? "e-" : "e+");
        put_number(text, exponent < 0 ? -exponent : exponent, 10, 2);
    }
}

static void put_value(struct text *text, const struct type *type, value bits) {
    union { value bits; float single; double twice; } real = {bits};
    if (type->kind == INTEGER_TYPE)
        put_integer(text, type, bits);
    else if (type->kind != FLOAT_TYPE)
        put_string(text, "<unknown>");
    else
        put_real(text, bits_of(type) == 32 ? real.single : bits_of(type) == 64 ? real.twice : *(const long double *)bits);
}

void append(struct text *text, const char *format, ...) {
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    text->bytes[text->length] = 0;
    for (; *format; format++) {
        if (*format != '%') {
            put(text, *format);
            continue;
        }
        switch (*++format) {
        case 's':
            put_string(text, __builtin_va_arg(arguments, const char *));
            break;
        case 'u':
            put_number(text, __builtin_va_arg(arguments, u64), 10, 1);
            break;
        case 'x':
            put_number(text, __builtin_va_arg(arguments, u64), 16, 2);
            break;
        case 'p':
            put_string(text, "0x");
            put_number(text, __builtin_va_arg(arguments, u64), 16, 12);
            break;
        case 'v': {
            const struct type *type = __builtin_va_arg(arguments, const struct type *);
            put_value(text, type, __builtin_va_arg(arguments, value));
            break;
        }
        }
    }
    __builtin_va_end(arguments);
}
