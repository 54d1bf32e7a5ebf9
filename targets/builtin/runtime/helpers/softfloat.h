/* Floating point in software. Every format is unpacked to one wide form, and rounded once when it is packed again,
   in the current rounding mode and with the exceptions that hardware would raise. */
#include "types.h"

enum kind { ZERO, FINITE, INFINITE, NOT_A_NUMBER };

/* A finite number is fraction * 2^(exponent - 127), with the fraction's top bit set and its lowest standing for all
   that is lost below it. A NaN's payload starts at the fraction's second bit. */
struct number {
    enum kind kind;
    int negative, exponent;
    u128 fraction;
};

#define TOP_BIT ((u128)1 << 127)
#define QUIET_BIT ((u128)1 << 126)

/* The bits of precision, those of the exponent, and whether the leading bit is stored. */
#define FORMAT_hf 11, 5, 0
#define FORMAT_sf 24, 8, 0
#define FORMAT_df 53, 11, 0
#define FORMAT_xf 64, 15, 1
#define FORMAT_tf 113, 15, 0

struct number __gantry_unpack(u128 bits, int precision, int exponent_bits, int stores_leading_bit);
u128 __gantry_pack(struct number number, int precision, int exponent_bits, int stores_leading_bit);
struct number __gantry_normalize(int negative, int exponent, u128 fraction);
void __gantry_raise_invalid(void);

#define ACCESSORS(type)                                                                                                \
    union type##_bits {                                                                                                \
        u128 bits;                                                                                                     \
        type value;                                                                                                    \
    };                                                                                                                 \
    static inline struct number unpack_##type(type value) {                                                            \
        union type##_bits both = {0};                                                                                  \
        both.value = value;                                                                                            \
        return __gantry_unpack(both.bits, FORMAT_##type);                                                              \
    }                                                                                                                  \
    static inline type pack_##type(struct number number) {                                                             \
        union type##_bits both = {__gantry_pack(number, FORMAT_##type)};                                               \
        return both.value;                                                                                             \
    }

ACCESSORS(sf)
ACCESSORS(df)
ACCESSORS(tf)
ACCESSORS(hf)
#if HAS_X87
ACCESSORS(xf)
#endif

static inline int is_signaling(struct number number) {
    return number.kind == NOT_A_NUMBER && !(number.fraction & QUIET_BIT);
}

static inline u128 shift_right_sticky(u128 value, int count) {
    if (count >= 128)
        return value != 0;
    return value >> count | ((value & (((u128)1 << count) - 1)) != 0);
}
