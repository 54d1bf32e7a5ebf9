/* The runtime's helpers have libgcc's names and interfaces, so that objects from GCC and Clang link too. In those
   names si, di and ti are integers of 32, 64 and 128 bits, and hf, sf, df, xf and tf are the floating types. */
typedef unsigned long long u64;
typedef unsigned __int128 u128;
typedef __SIZE_TYPE__ size_t;

typedef int si;
typedef long long di;
typedef __int128 ti;
typedef unsigned unsi;
typedef u64 undi;
typedef u128 unti;

typedef _Float16 hf;
typedef float sf;
typedef double df;

#ifdef __x86_64__
typedef __float128 tf;
#else
typedef long double tf;
#endif

#if __LDBL_MANT_DIG__ == 64
typedef long double xf;
#define HAS_X87 1
#endif

static inline int leading_zeros(u128 value) {
    u64 high = value >> 64;
    return high ? __builtin_clzll(high) : 64 + __builtin_clzll((u64)value);
}
