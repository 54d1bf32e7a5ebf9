#include "softfloat.h"

static volatile double zero = 0, huge = 0x1p1000, tiny = 0x1p-1000;

/* Exceptions are raised by hardware operations that raise them. */
static void keep(double result) {
    volatile double kept = result;
}

void __gantry_raise_invalid(void) { keep(zero / zero); }

struct number __gantry_normalize(int negative, int exponent, u128 fraction) {
    if (fraction == 0)
        return (struct number){ZERO, negative};
    int shift = leading_zeros(fraction);
    return (struct number){FINITE, negative, exponent - shift, fraction << shift};
}

struct number __gantry_unpack(u128 bits, int precision, int exponent_bits, int stores_leading_bit) {
    int stored = precision - !stores_leading_bit, highest = (1 << exponent_bits) - 1;
    int negative = bits >> (stored + exponent_bits) & 1, biased = bits >> stored & highest;
    u128 fraction = bits << (128 - precision) & ~TOP_BIT;
    if (biased == highest)
        return (struct number){fraction ? NOT_A_NUMBER : INFINITE, negative, 0, fraction};
    return __gantry_normalize(negative, (biased ? biased : 1) - highest / 2, biased ? fraction | TOP_BIT : fraction);
}

/* Whether an inexact number moves away from zero. `lost` has its top bit at the half. The hardware decides, for a sum
   that has the same sign, last bit and relation to the half, and so also raises "inexact". */
static int rounds_away(int negative, int is_odd, u128 lost) {
    volatile double kept = 0x1p52 + (is_odd ? 1.0 : 0.0), rest = lost < TOP_BIT ? 0.25 : lost == TOP_BIT ? 0.5 : 0.75;
    return negative ? -kept - rest != -kept : kept + rest != kept;
}

static u128 round_fraction(int negative, u128 fraction, int precision) {
    u128 kept = fraction >> (128 - precision), lost = fraction << precision;
    return kept + (lost && rounds_away(negative, kept & 1, lost));
}

/* The exponent and the fraction of a finite number, with the leading bit implied. */
static u128 pack_finite(struct number number, int precision, int highest) {
    u128 infinity = (u128)highest << (precision - 1), bits = infinity;
    int biased = number.exponent + highest / 2;
    if (biased < 1) {
        u128 fraction = shift_right_sticky(number.fraction, 1 - biased);
        int is_tiny = biased < 0 || round_fraction(number.negative, number.fraction, precision) >> precision == 0;
        if (is_tiny && fraction << precision)
            keep(tiny * tiny);
        return round_fraction(number.negative, fraction, precision);
    }
    /* The leading bit, and any carry out of it, add to the exponent. */
    if (biased < highest)
        bits = ((u128)(biased - 1) << (precision - 1)) + round_fraction(number.negative, number.fraction, precision);
    if (bits < infinity)
        return bits;
    keep(huge * huge);
    return infinity - !rounds_away(number.negative, 1, ~(u128)0);
}

u128 __gantry_pack(struct number number, int precision, int exponent_bits, int stores_leading_bit) {
    int highest = (1 << exponent_bits) - 1;
    u128 leading_bit = (u128)1 << (precision - 1), bits = 0;
    if (is_signaling(number))
        __gantry_raise_invalid();
    if (number.kind == FINITE)
        bits = pack_finite(number, precision, highest);
    else if (number.kind != ZERO)
        bits = highest * leading_bit | (number.kind == INFINITE ? 0 : (number.fraction | QUIET_BIT) >> (128 - precision));
    if (stores_leading_bit && bits >= leading_bit)
        bits = (bits & -leading_bit) << 1 | leading_bit | (bits & (leading_bit - 1));
    return bits | (u128)number.negative << (precision - !stores_leading_bit + exponent_bits);
}
