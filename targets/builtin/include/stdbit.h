#ifndef _STDBIT_H
#define _STDBIT_H

#include <stddef.h>
#include <stdint.h>

#define __STDC_VERSION_STDBIT_H__ 202311L
#define __STDC_ENDIAN_LITTLE__ __ORDER_LITTLE_ENDIAN__
#define __STDC_ENDIAN_BIG__ __ORDER_BIG_ENDIAN__
#define __STDC_ENDIAN_NATIVE__ __BYTE_ORDER__

#define __BITS(type) (int)(sizeof(type) * __CHAR_BIT__)
#define __BIT_FUNCTION(result, name, type, value) static __inline__ result name(type __value) { return value; }

#define __BIT_FUNCTIONS(suffix, type) \
    __BIT_FUNCTION(unsigned, stdc_leading_zeros_##suffix, type, \
                   __value ? __builtin_clzll(__value) - (64 - __BITS(type)) : __BITS(type)) \
    __BIT_FUNCTION(unsigned, stdc_leading_ones_##suffix, type, stdc_leading_zeros_##suffix(~__value)) \
    __BIT_FUNCTION(unsigned, stdc_trailing_zeros_##suffix, type, __value ? __builtin_ctzll(__value) : __BITS(type)) \
    __BIT_FUNCTION(unsigned, stdc_trailing_ones_##suffix, type, stdc_trailing_zeros_##suffix(~__value)) \
    __BIT_FUNCTION(unsigned, stdc_first_leading_one_##suffix, type, \
                   __value ? stdc_leading_zeros_##suffix(__value) + 1 : 0) \
    __BIT_FUNCTION(unsigned, stdc_first_leading_zero_##suffix, type, stdc_first_leading_one_##suffix(~__value)) \
    __BIT_FUNCTION(unsigned, stdc_first_trailing_one_##suffix, type, \
                   __value ? stdc_trailing_zeros_##suffix(__value) + 1 : 0) \
    __BIT_FUNCTION(unsigned, stdc_first_trailing_zero_##suffix, type, stdc_first_trailing_one_##suffix(~__value)) \
    __BIT_FUNCTION(unsigned, stdc_count_ones_##suffix, type, __builtin_popcountll(__value)) \
    __BIT_FUNCTION(unsigned, stdc_count_zeros_##suffix, type, stdc_count_ones_##suffix(~__value)) \
    __BIT_FUNCTION(_Bool, stdc_has_single_bit_##suffix, type, __value && !(__value & (__value - 1))) \
    __BIT_FUNCTION(unsigned, stdc_bit_width_##suffix, type, __BITS(type) - stdc_leading_zeros_##suffix(__value)) \
    __BIT_FUNCTION(type, stdc_bit_floor_##suffix, type, \
                   __value ? (type)1 << (stdc_bit_width_##suffix(__value) - 1) : 0) \
    __BIT_FUNCTION(type, stdc_bit_ceil_##suffix, type, __value > 1 ? stdc_bit_floor_##suffix(__value - 1) << 1 : 1)

__BIT_FUNCTIONS(uc, unsigned char)
__BIT_FUNCTIONS(us, unsigned short)
__BIT_FUNCTIONS(ui, unsigned int)
__BIT_FUNCTIONS(ul, unsigned long)
__BIT_FUNCTIONS(ull, unsigned long long)

#undef __BITS
#undef __BIT_FUNCTION
#undef __BIT_FUNCTIONS

#define __BIT_GENERIC(name, value) _Generic((value), \
    unsigned char: name##_uc, \
    unsigned short: name##_us, \
    unsigned int: name##_ui, \
    unsigned long: name##_ul, \
    unsigned long long: name##_ull)(value)

#define stdc_leading_zeros(value) __BIT_GENERIC(stdc_leading_zeros, value)
#define stdc_leading_ones(value) __BIT_GENERIC(stdc_leading_ones, value)
#define stdc_trailing_zeros(value) __BIT_GENERIC(stdc_trailing_zeros, value)
#define stdc_trailing_ones(value) __BIT_GENERIC(stdc_trailing_ones, value)
#define stdc_first_leading_one(value) __BIT_GENERIC(stdc_first_leading_one, value)
#define stdc_first_leading_zero(value) __BIT_GENERIC(stdc_first_leading_zero, value)
#define stdc_first_trailing_one(value) __BIT_GENERIC(stdc_first_trailing_one, value)
#define stdc_first_trailing_zero(value) __BIT_GENERIC(stdc_first_trailing_zero, value)
#define stdc_count_ones(value) __BIT_GENERIC(stdc_count_ones, value)
#define stdc_count_zeros(value) __BIT_GENERIC(stdc_count_zeros, value)
#define stdc_has_single_bit(value) __BIT_GENERIC(stdc_has_single_bit, value)
#define stdc_bit_width(value) __BIT_GENERIC(stdc_bit_width, value)
#define stdc_bit_floor(value) __BIT_GENERIC(stdc_bit_floor, value)
#define stdc_bit_ceil(value) __BIT_GENERIC(stdc_bit_ceil, value)

#endif
