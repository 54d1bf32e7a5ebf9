/* The overflow builtins on every mix of types, against exact arithmetic on sign and magnitude; and bit counts. */
#include "check.h"
typedef unsigned __int128 Wide;
typedef struct { int is_negative, is_huge; Wide size; } Exact;
#define EXACT(x) ((Exact){(x) < 0, 0, (x) < 0 ? -(Wide)(x) : (Wide)(x)})

static Exact add(Exact a, Exact b) {
    if (a.is_negative == b.is_negative) return (Exact){a.is_negative, a.size + b.size < a.size, a.size + b.size};
    return a.size > b.size ? (Exact){a.is_negative, 0, a.size - b.size} : (Exact){b.is_negative, 0, b.size - a.size};
}
static Exact sub(Exact a, Exact b) { b.is_negative ^= 1; return add(a, b); }
static Exact mul(Exact a, Exact b) { return (Exact){a.is_negative != b.is_negative, a.size && b.size > (Wide)-1 / a.size, a.size * b.size}; }

OPAQUE static int agrees(Exact exact, Exact result, int bits, int overflowed) {
    int same = !exact.is_huge && exact.size == result.size && (!exact.size || exact.is_negative == result.is_negative);
    Wide difference = (exact.is_negative ? -exact.size : exact.size) - (result.is_negative ? -result.size : result.size);
    return overflowed == !same && difference << (128 - bits) == 0;
}

static Wide samples[24];
#define OPERATION(op) { int overflowed = __builtin_##op##_overflow(a, b, &r); CHECK(agrees(op(EXACT(a), EXACT(b)), EXACT(r), sizeof r * 8, overflowed)); }
#define TRY(A, B, R) for (int i = 0; i < 24 * 24; i++) { A a = samples[i / 24]; B b = samples[i % 24]; R r; OPERATION(add) OPERATION(sub) OPERATION(mul) }
#define RESULTS(A, B) TRY(A, B, signed char) TRY(A, B, int) TRY(A, B, unsigned) TRY(A, B, long long) TRY(A, B, unsigned long long) TRY(A, B, __int128) TRY(A, B, Wide)
static void narrow(void) { RESULTS(int, int) RESULTS(unsigned char, unsigned) }
static void mixed(void) { RESULTS(long long, unsigned long long) RESULTS(unsigned long long, unsigned long long) }
static void widest(void) { RESULTS(__int128, __int128) RESULTS(Wide, int) }

int main(void) {
    static const int powers[] = {0, 7, 31, 32, 63, 64, 100, 127};
    for (int i = 0; i < 8; i++) {
        Wide power = (Wide)1 << powers[i];
        samples[3 * i] = power, samples[3 * i + 1] = power - 1, samples[3 * i + 2] = -power;
    }
    narrow(), mixed(), widest();
    volatile int most = 0x7fffffff, zero = 0;
    unsigned result;
    CHECK(!__builtin_add_overflow((unsigned)most, 0x80000000ll, &result) && __builtin_add_overflow((unsigned)zero, -1, &result));
    CHECK(__builtin_clz(most) == 1 && __builtin_clzll(most) == 33 && __builtin_ctz(~most) == 31 && __builtin_popcount(most) == 31);
    CHECK(__builtin_parity(most) == 1 && __builtin_ffs(zero) == 0 && __builtin_ffs(~most) == 32);
    CHECK(__builtin_clrsb(zero) == 31 && __builtin_clrsb(~zero) == 31 && __builtin_clrsbll(~most) == 32);
    CHECK(__builtin_bswap16(most - 1) == 0xfeff && __builtin_bswap64(most) == 0xffffff7f00000000);
}
