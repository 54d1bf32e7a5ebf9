/* Conversions that the processor has no instruction for. */
#include "softfloat.h"

/* Truncates to an integer of at most `largest`, or `most_negative` in magnitude. Beyond those it is invalid. */
static u128 to_integer(struct number number, u128 largest, u128 most_negative) {
    if (number.kind == ZERO || (number.kind == FINITE && number.exponent < 0))
        return 0;
    u128 limit = number.negative ? most_negative : largest, magnitude = limit;
    if (number.kind == FINITE && number.exponent < 128 && number.fraction >> (127 - number.exponent) <= limit)
        magnitude = number.fraction >> (127 - number.exponent);
    else
        __gantry_raise_invalid();
    return number.negative ? -magnitude : magnitude;
}

#define SIGN_BIT(integer) ((u128)1 << (8 * sizeof(integer) - 1))

#define WITH_INTEGER(real, integer)                                                                                    \
    integer __fix##real##integer(real value) {                                                                         \
        return to_integer(unpack_##real(value), SIGN_BIT(integer) - 1, SIGN_BIT(integer));                             \
    }                                                                                                                  \
    un##integer __fixuns##real##integer(real value) { return to_integer(unpack_##real(value), (un##integer)-1, 0); }   \
    real __float##integer##real(integer value) {                                                                       \
        return pack_##real(__gantry_normalize(value < 0, 127, value < 0 ? -(u128)value : (u128)value));                \
    }                                                                                                                  \
    real __floatun##integer##real(un##integer value) { return pack_##real(__gantry_normalize(0, 127, value)); }

#define BETWEEN(narrow, wide)                                                                                          \
    wide __extend##narrow##wide##2(narrow value) { return pack_##wide(unpack_##narrow(value)); }                       \
    narrow __trunc##wide##narrow##2(wide value) { return pack_##narrow(unpack_##wide(value)); }

WITH_INTEGER(sf, ti)
WITH_INTEGER(df, ti)
WITH_INTEGER(tf, si)
WITH_INTEGER(tf, di)
WITH_INTEGER(tf, ti)
BETWEEN(sf, tf)
BETWEEN(df, tf)

#if HAS_X87
WITH_INTEGER(xf, di)
WITH_INTEGER(xf, ti)
BETWEEN(hf, xf)
BETWEEN(xf, tf)
#endif

WITH_INTEGER(hf, ti)
BETWEEN(hf, sf)
BETWEEN(hf, df)
BETWEEN(hf, tf)

di __eqhf2(hf left, hf right) { return __extendhfsf2(left) != __extendhfsf2(right); }
di __nehf2(hf left, hf right) { return __eqhf2(left, right); }
