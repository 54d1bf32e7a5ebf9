/* Division of 128-bit integers. */
#include "types.h"

#ifdef __x86_64__
/* The quotient must fit in 64 bits. Division by zero traps, as it does for narrower types. */
static inline u64 divide_wide(u64 high, u64 low, u64 divisor, u64 *remainder) {
    u64 quotient, rest;
    __asm__("divq %4" : "=a"(quotient), "=d"(rest) : "0"(low), "1"(high), "r"(divisor));
    *remainder = rest;
    return quotient;
}
#else
/* One 32-bit digit of a long division by a divisor whose top bit is set. The estimate is at most two too large. */
static inline u64 divide_digit(u64 *rest, unsigned next, u64 divisor) {
    u128 part = (u128)*rest << 32 | next;
    u64 digit = *rest / (divisor >> 32);
    while ((u128)digit * divisor > part)
        digit--;
    *rest = (u64)part - digit * divisor;
    return digit;
}

/* The quotient must fit in 64 bits. */
static inline u64 divide_wide(u64 high, u64 low, u64 divisor, u64 *remainder) {
    int shift = __builtin_clzll(divisor | 1);
    u128 dividend = ((u128)high << 64 | low) << shift;
    u64 rest = dividend >> 64, upper = divide_digit(&rest, dividend >> 32, divisor << shift);
    u64 lower = divide_digit(&rest, dividend, divisor << shift);
    *remainder = rest >> shift;
    return upper << 32 | lower;
}
#endif

static inline u128 divide(u128 dividend, u128 divisor, u128 *remainder) {
    u64 high = dividend >> 64, rest;
    if (divisor >> 64 == 0) {
        u64 small = divisor, upper = 0;
        if (high >= small)
            upper = divide_wide(0, high, small, &high);
        u64 lower = divide_wide(high, dividend, small, &rest);
        *remainder = rest;
        return (u128)upper << 64 | lower;
    }
    /* An estimate from the divisor's top 64 bits is right, or too large by one. */
    int shift = __builtin_clzll(divisor >> 64);
    u64 quotient = divide_wide(high >> 1, dividend >> 1, divisor << shift >> 64, &rest) >> (63 - shift);
    quotient -= quotient != 0;
    u128 left = dividend - quotient * divisor;
    if (left >= divisor) {
        quotient++;
        left -= divisor;
    }
    *remainder = left;
    return quotient;
}

static inline u128 negate_if(int negative, u128 value) { return negative ? -value : value; }

u128 __udivmodti4(u128 dividend, u128 divisor, u128 *remainder) {
    u128 unwanted;
    return divide(dividend, divisor, remainder ? remainder : &unwanted);
}

u128 __udivti3(u128 dividend, u128 divisor) {
    u128 remainder;
    return divide(dividend, divisor, &remainder);
}

u128 __umodti3(u128 dividend, u128 divisor) {
    u128 remainder;
    divide(dividend, divisor, &remainder);
    return remainder;
}

ti __divmodti4(ti dividend, ti divisor, ti *remainder) {
    u128 rest, quotient = divide(negate_if(dividend < 0, dividend), negate_if(divisor < 0, divisor), &rest);
    *remainder = negate_if(dividend < 0, rest);
    return negate_if((dividend < 0) != (divisor < 0), quotient);
}

ti __divti3(ti dividend, ti divisor) {
    ti remainder;
    return __divmodti4(dividend, divisor, &remainder);
}

ti __modti3(ti dividend, ti divisor) {
    ti remainder;
    __divmodti4(dividend, divisor, &remainder);
    return remainder;
}
