/* The arithmetic and comparisons of __float128. */
#include "softfloat.h"

/* The hardware's own NaN, whose sign differs between processors. */
static struct number invalid(void) {
    volatile double zero = 0;
    return unpack_df(zero / zero);
}

static int is_unordered(struct number a, struct number b) { return a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER; }

static struct number propagate(struct number a, struct number b) {
    if (is_signaling(b))
        __gantry_raise_invalid();
    return a.kind == NOT_A_NUMBER ? a : b;
}

/* Negative, zero or positive, as the magnitude of `a` is to that of `b`. */
static int compare_magnitudes(struct number a, struct number b) {
    if (a.kind != FINITE || b.kind != FINITE)
        return (int)a.kind - (int)b.kind;
    return a.exponent != b.exponent ? a.exponent - b.exponent : (a.fraction > b.fraction) - (a.fraction < b.fraction);
}

static struct number add(struct number a, struct number b) {
    if (is_unordered(a, b))
        return propagate(a, b);
    int order = compare_magnitudes(a, b), cancels = a.negative != b.negative;
    if (order == 0 && cancels) {
        volatile double one = 1;
        return a.kind == INFINITE ? invalid() : (struct number){ZERO, __builtin_signbit(one - one) != 0};
    }
    struct number large = order < 0 ? b : a, small = order < 0 ? a : b;
    if (large.kind == INFINITE || small.kind == ZERO)
        return large;
    u128 aligned = shift_right_sticky(small.fraction, 1 + large.exponent - small.exponent);
    return __gantry_normalize(large.negative, large.exponent + 1, (large.fraction >> 1) + (cancels ? -aligned : aligned));
}

tf __addtf3(tf left, tf right) { return pack_tf(add(unpack_tf(left), unpack_tf(right))); }

tf __subtf3(tf left, tf right) {
    struct number b = unpack_tf(right);
    b.negative ^= b.kind != NOT_A_NUMBER;
    return pack_tf(add(unpack_tf(left), b));
}

tf __negtf2(tf value) {
    union tf_bits both = {.value = value};
    both.bits ^= TOP_BIT;
    return both.value;
}

static struct number multiply(struct number a, struct number b) {
    int negative = a.negative != b.negative;
    if (is_unordered(a, b))
        return propagate(a, b);
    if (a.kind == INFINITE || b.kind == INFINITE)
        return a.kind == ZERO || b.kind == ZERO ? invalid() : (struct number){INFINITE, negative};
    u64 a_high = a.fraction >> 64, a_low = a.fraction, b_high = b.fraction >> 64, b_low = b.fraction;
    u128 low = (u128)a_low * b_low;
    u128 first = (u128)a_high * b_low + (low >> 64), second = (u128)a_low * b_high + (u64)first;
    u128 high = (u128)a_high * b_high + (first >> 64) + (second >> 64);
    return __gantry_normalize(negative, a.exponent + b.exponent + 1, high | (((u64)second | (u64)low) != 0));
}

tf __multf3(tf left, tf right) { return pack_tf(multiply(unpack_tf(left), unpack_tf(right))); }

static struct number divide(struct number a, struct number b) {
    enum { QUOTIENT_BITS = 117 };
    int negative = a.negative != b.negative;
    if (is_unordered(a, b))
        return propagate(a, b);
    if (a.kind == FINITE && b.kind == ZERO) {
        volatile double zero = 0, raises_division_by_zero = 1 / zero;
    }
    if (a.kind != FINITE || b.kind != FINITE)
        return a.kind == b.kind ? invalid() : (struct number){a.kind > b.kind ? INFINITE : ZERO, negative};
    u128 rest = a.fraction >> 1, divisor = b.fraction >> 1, quotient = 0;
    for (int bit = 0; bit < QUOTIENT_BITS; bit++) {
        int fits = rest >= divisor;
        quotient = quotient << 1 | fits;
        rest = (rest - (divisor & -(u128)fits)) << 1;
    }
    return __gantry_normalize(negative, a.exponent - b.exponent + 127 - QUOTIENT_BITS, quotient << 1 | (rest != 0));
}

tf __divtf3(tf left, tf right) { return pack_tf(divide(unpack_tf(left), unpack_tf(right))); }

/* The result is a whole word, since GCC tests all of the register. */
static di compare(tf left, tf right, int if_unordered, int is_quiet) {
    struct number a = unpack_tf(left), b = unpack_tf(right);
    if (is_unordered(a, b)) {
        if (!is_quiet || is_signaling(a) || is_signaling(b))
            __gantry_raise_invalid();
        return if_unordered;
    }
    if (a.kind == ZERO && b.kind == ZERO)
        return 0;
    int order = a.negative != b.negative ? 1 : compare_magnitudes(a, b);
    return (a.negative ? -1 : 1) * ((order > 0) - (order < 0));
}

di __eqtf2(tf left, tf right) { return compare(left, right, 1, 1) != 0; }
di __netf2(tf left, tf right) { return compare(left, right, 1, 1) != 0; }
di __lttf2(tf left, tf right) { return compare(left, right, 2, 0); }
di __letf2(tf left, tf right) { return compare(left, right, 2, 0); }
di __gttf2(tf left, tf right) { return compare(left, right, -2, 0); }
di __getf2(tf left, tf right) { return compare(left, right, -2, 0); }
di __unordtf2(tf left, tf right) { return compare(left, right, 2, 1) == 2; }
