/* Conversions, x87 arithmetic, 128-bit numbers and vector operations that no one instruction does. */
// flags: -lm
// targets: linux windows musl
#include "check.h"
#include <stdint.h>

#define VALUE(type, value) (*(volatile type[]){value})

static void conversions(void) {
    CHECK((uint64_t)VALUE(double, 0x1.8p63) == 0xc000000000000000 && (uint64_t)VALUE(float, 0x1p63f) == 1ull << 63);
    CHECK((uint64_t)VALUE(double, -0.9) == 0 && (uint32_t)VALUE(double, 4294967295.5) == UINT32_MAX);
    CHECK((int)VALUE(double, -2147483648.9) == INT32_MIN && (signed char)VALUE(float, -128.5f) == -128);
    CHECK((double)VALUE(uint64_t, UINT64_MAX) == 0x1p64 && (float)VALUE(uint64_t, 0x8000008000000001) == 0x1.000002p63f);
    /* The result is undefined, but the program goes on. */
    VALUE(int, 0) = (int)VALUE(double, 1e300) + (unsigned)VALUE(float, __builtin_nanf(""));
}

static void x87(void) {
    long double third = VALUE(long double, 1) / 3, nan = __builtin_nanl("");
    CHECK(third != (double)third && third * 3 == 1 && 1 - third > third && -third < 0 && __builtin_fabsl(-third) == third);
    CHECK(!(third < nan) && !(third >= nan) && third != nan && __builtin_isunordered(nan, third));
    CHECK((uint64_t)VALUE(long double, 18446744073709551615.0L) == UINT64_MAX && (uint64_t)VALUE(long double, 2.9L) == 2);
    CHECK((long double)VALUE(uint64_t, UINT64_MAX) == 18446744073709551615.0L && (int64_t)VALUE(long double, -2.9L) == -2);
    /* Truncation puts the rounding mode back. */
    CHECK(VALUE(long double, 2) / 3 == 2.0L / 3);
}

static void wide(void) {
    __int128 big = (__int128)VALUE(int64_t, 1) << 100, product;
    CHECK(big / -7 * -7 + big % -7 == big && (unsigned __int128)-1 / (unsigned __int128)big == (1 << 28) - 1);
    CHECK((double)big == 0x1p100 && (__int128)VALUE(float, -0x1p100f) == -big);
    CHECK(__builtin_mul_overflow(big, (__int128)1 << 27, &product) && !__builtin_mul_overflow(-big, (__int128)1 << 27, &product));
    unsigned __int128 half = (unsigned __int128)VALUE(int, 1) << 64, square;
    CHECK(__builtin_mul_overflow(half, half, &square) && !__builtin_mul_overflow(half + 1, half - 1, &square) && square + 1 == 0);

    __float128 third = VALUE(__float128, 1) / 3, nan = (__float128)VALUE(double, __builtin_nan(""));
    CHECK(third > (double)third && (int)(third * 30 + 0.5) == 10 && -third < 0 && (float)third == 1.0f / 3);
    CHECK(!(third <= nan) && !(third > nan) && nan != nan && (uint64_t)(__float128)VALUE(uint64_t, UINT64_MAX) == UINT64_MAX);
    _Float16 small = VALUE(_Float16, 1.5);
    CHECK((_Float16)(small * small) == (_Float16)2.25 && (int)-small == -1 && (double)(_Float16)VALUE(int, 2049) == 2048);
}

typedef unsigned char bytes __attribute__((vector_size(16)));
typedef unsigned short words __attribute__((vector_size(16)));
typedef long long quads __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(16)));

#define SHUFFLES(vector, ...) do { \
        __typeof__(vector) other = vector + 100, result = __builtin_shufflevector(vector, other, __VA_ARGS__); \
        int picks[] = {__VA_ARGS__}, count = sizeof picks / sizeof *picks; \
        for (int lane = 0; lane < count; lane++) CHECK(result[lane] == (picks[lane] < count ? vector : other)[picks[lane] % count]); \
    } while (0)

OPAQUE static void vectors(bytes narrow, words middle, doubles real) {
    SHUFFLES(narrow, 15, 3, 17, 2, 2, 31, 0, 9, 8, 7, 22, 21, 4, 4, 30, 1);
    SHUFFLES(narrow, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    SHUFFLES(middle, 3, 1, 0, 2, 4, 5, 6, 7);
    SHUFFLES(middle, 8, 9, 10, 11, 15, 12, 12, 13);
    SHUFFLES(middle, 7, 6, 5, 4, 3, 2, 1, 8);
    SHUFFLES(middle, 10, 11, 8, 9, 6, 7, 0, 1);
    SHUFFLES(middle, 0, 1, 10, 11, 4, 5, 14, 15);
    bytes product = narrow * (narrow + 77), shifted = narrow << narrow[2], picked = __builtin_shuffle(narrow, product);
    for (int lane = 0; lane < 16; lane++) {
        CHECK(product[lane] == (unsigned char)(narrow[lane] * (narrow[lane] + 77)) && picked[lane] == narrow[product[lane] % 16]);
        CHECK(shifted[lane] == (unsigned char)(narrow[lane] << 3));
    }
    quads whole = __builtin_convertvector(real, quads);
    CHECK(whole[0] == -3 && whole[1] == 1ll << 40);
}

int main(void) {
    conversions(), x87(), wide();
    vectors((bytes){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 99}, (words){1, 2, 3, 4, 5, 6, 7, 8}, (doubles){-3.9, 0x1p40});
    CHECK(__builtin_ctz(VALUE(unsigned, 48)) == 4 && __builtin_clzll(VALUE(uint64_t, 48)) == 58 && __builtin_ffs(VALUE(int, 0)) == 0);
    CHECK(__builtin_floor(VALUE(double, -1.5)) == -2 && __builtin_fmaf(VALUE(float, 2), 3, 4) == 10);
}
