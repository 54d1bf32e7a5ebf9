/* Prints a digest of operations for which RISC-V's Zba, Zbb and Zbs have instructions, at each width. */
#include <stdint.h>
#include <stdio.h>

static uint64_t digest;
static int64_t table[64];

__attribute__((noipa)) static void note(uint64_t value) { digest = digest * 1000003 + value + (digest >> 59); }

#define EXERCISE(name, type, unsigned_type)                                                                            \
    __attribute__((noipa)) static void name(type a, type b) {                                                          \
        unsigned_type u = a, v = b, one = 1;                                                                           \
        int bits = 8 * sizeof a, n = b & (bits - 1);                                                                   \
        note((type)(a & ~b)), note((type)(a | ~b)), note((type) ~(a ^ b));                                             \
        note(a < b ? a : b), note(a > b ? a : b), note(u < v ? u : v), note(u > v ? u : v);                            \
        note((type)(u << n | u >> (-n & (bits - 1)))), note((unsigned_type)(u >> 3 | u << (bits - 3)));                \
        note((type)(u | one << n)), note((type)(u & ~(one << n))), note((type)(u ^ one << n)), note(u >> n & 1);       \
        note((type)(u | one << (bits - 1))), note((type)(u & ~(one << (bits - 1)))), note(u >> (bits - 2) & 1);        \
        note(__builtin_popcount(u)), note(__builtin_popcountll(u)), note(__builtin_bswap32(u));                        \
        note(__builtin_bswap64(u)), note(__builtin_bswap16(u)), note(__builtin_clrsb(a));                              \
        if ((unsigned)u) note(__builtin_clz(u)), note(__builtin_ctz(u)), note(__builtin_clzll(u));                     \
        note((int8_t)a), note((int16_t)a), note((uint16_t)a), note((uint32_t)a), note((uint64_t)(uint32_t)a << 5);     \
        note(u + 2 * (uint64_t)v), note(u + 4 * (uint64_t)(uint32_t)v), note(table[n] += (uint32_t)(u + v));           \
    }
EXERCISE(bytes, int8_t, uint8_t)
EXERCISE(halves, int16_t, uint16_t)
EXERCISE(words, int32_t, uint32_t)
EXERCISE(doubles, int64_t, uint64_t)

__attribute__((noipa)) static void choose(int which, uint64_t a, uint64_t b) {
    switch (which) {
    case 0: bytes(a, b); break;
    case 1: halves(a, b); break;
    case 2: words(a, b); break;
    case 3: doubles(a, b); break;
    case 4: note(a / (b | 1)); break;
    }
}

int main(void) {
    uint64_t values[] = {0, 1, 31, 63, 0x80, 0x8000, 0x7fffffff, 0x80000000, 0x123456789abcdef0, 1ull << 63, -2, -1};
    for (int which = 0; which < 5; which++) {
        for (int pair = 0; pair < 144; pair++) choose(which, values[pair / 12], values[pair % 12]);
        printf("%lx\n", digest);
    }
}
