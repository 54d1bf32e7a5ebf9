/* Integer operations that other compilers call for when they do not expand them. */
#include "types.h"

int __popcountdi2(u64 bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

int __popcountti2(u128 bits) { return __popcountdi2(bits) + __popcountdi2(bits >> 64); }
int __paritydi2(u64 bits) { return __popcountdi2(bits) & 1; }
int __clzdi2(u64 bits) { return __builtin_clzll(bits); }
int __ctzdi2(u64 bits) { return __builtin_ctzll(bits); }
int __ffsdi2(u64 bits) { return bits ? __builtin_ctzll(bits) + 1 : 0; }
si __bswapsi2(unsi bytes) { return __builtin_bswap32(bytes); }
u64 __bswapdi2(u64 bytes) { return __builtin_bswap64(bytes); }
int __clzti2(u128 bits) { return leading_zeros(bits); }
int __ctzti2(u128 bits) { return 127 - leading_zeros(bits & -bits); }
int __clrsbdi2(di value) { return __builtin_clzll((u64)(value ^ value >> 63) << 1 | 1); }
ti __multi3(u128 left, u128 right) { return left * right; }
ti __ashlti3(u128 value, int count) { return value << count; }
ti __ashrti3(ti value, int count) { return value >> count; }
ti __lshrti3(u128 value, int count) { return value >> count; }

/* The arithmetic of -ftrapv. */
#define CHECKED(operation, type)                                                                                       \
    type __##operation##v##type##3(type left, type right) {                                                            \
        type result;                                                                                                   \
        if (__builtin_##operation##_overflow(left, right, &result))                                                    \
            __builtin_trap();                                                                                          \
        return result;                                                                                                 \
    }
#define TRAPPING(type)                                                                                                 \
    CHECKED(add, type)                                                                                                 \
    CHECKED(sub, type)                                                                                                 \
    CHECKED(mul, type)                                                                                                 \
    type __negv##type##2(type value) { return __subv##type##3(0, value); }                                             \
    type __absv##type##2(type value) { return value < 0 ? __negv##type##2(value) : value; }

TRAPPING(si)
TRAPPING(di)
TRAPPING(ti)
