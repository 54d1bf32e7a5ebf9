// Each rewritten computation is compared with a twin that volatile operands keep as it was written.
#include "check.h"
#include <stdint.h>

#define SEALED __attribute__((noipa))
#define HIDDEN(x) ({ volatile __typeof__(x) hidden = (x); hidden; })

typedef unsigned __int128 u128;
typedef __int128 i128;

static const uint64_t samples[] = {0, 1, 7, 0x80000000, 0xffffffff, 0x123456789abcdef1, 1ull << 63, -19, -1};

#define SHIFTS(n)                                                                 \
    CHECK(x << n == x << HIDDEN(n) && x >> n == x >> HIDDEN(n));                  \
    CHECK((i128)x >> n == (i128)x >> HIDDEN(n) && (u128)a << n == (u128)a << HIDDEN(n)); \
    CHECK((i128)(int)a >> n == (i128)(int)a >> HIDDEN(n) && (uint32_t)(x >> n) == (uint32_t)(x >> HIDDEN(n)))
#define PRODUCTS(k)                                                               \
    CHECK((u128)a * (k) == (u128)a * HIDDEN((u128)(k)));                          \
    CHECK((u128)(int64_t)a * (k) == (u128)(int64_t)a * HIDDEN((u128)(k)))

SEALED static void wide(uint64_t a, uint64_t b) {
    u128 x = HIDDEN((u128)a << 64 | b);
    CHECK(x == ((u128)a << HIDDEN(64)) + b);
    SHIFTS(0); SHIFTS(1); SHIFTS(51); SHIFTS(63); SHIFTS(64); SHIFTS(65); SHIFTS(127);
    PRODUCTS(19); PRODUCTS(-19); PRODUCTS(0xffffffffu); PRODUCTS(0xfedcba9876543210); PRODUCTS((u128)3 << 64 | 5);
    CHECK((x & 0xfffffffffffff) == (x & HIDDEN((u128)0xfffffffffffff)) && (x ^ (int)b) == (x ^ HIDDEN((u128)(int)b)));
    CHECK(x / 16 == x / HIDDEN(16) && x % 16 == x % HIDDEN(16));
}

SEALED static void chains(uint64_t a, uint64_t b) {
    uint32_t x = a, y = b, slow = (x * y >> 3) * 77;
    CHECK(slow + x + y + 5 == HIDDEN(HIDDEN(HIDDEN(slow) + x) + y) + 5);
    CHECK((slow ^ x ^ y ^ 9) == (HIDDEN(HIDDEN(slow ^ x) ^ y) ^ 9));
    uint64_t total = a, twin = a;
    for (unsigned i = 0; i < HIDDEN(9u); i++) {
        total = total + samples[i] * b + (samples[i] & 0xffffffff) + i;
        twin = HIDDEN(HIDDEN(twin + samples[i] * b) + (samples[i] & HIDDEN(0xffffffffull))) + i;
    }
    CHECK(total == twin);
}

SEALED static void remainders(uint64_t a, uint64_t b) {
    int x = a >> 1, y = b % 1000 - 500;
    if (b) {
        uint64_t rest = a % b, times = a / b;
        CHECK(rest == HIDDEN(a) % b && times == HIDDEN(a) / b);
    }
    if (y && y != -1) CHECK(x / y == HIDDEN(x) / y && x % y == HIDDEN(x) % y);
    CHECK(x / 10 == HIDDEN(x) / 10 && x % 10 == HIDDEN(x) % 10);
}

SEALED static int fields(uint64_t a) {
    int found = 0;
    if (a >> 4 & 3) found += HIDDEN(1);
    if ((int)a >> 30 & 6) found += HIDDEN(2);
    if (a >> 60 & 1) found += HIDDEN(4);
    if (!((int8_t)a >> 6 & 2)) found += HIDDEN(8);
    return found;
}

SEALED static int overflows(int64_t a, int64_t b, int64_t *result) {
    if (__builtin_add_overflow(a, b, result)) return HIDDEN(1);
    if (!__builtin_mul_overflow(a, b, result)) return HIDDEN(0);
    return 2;
}

int main(void) {
    for (int i = 0; i < 81; i++) {
        uint64_t a = samples[i / 9], b = samples[i % 9];
        wide(a, b);
        chains(a, b);
        remainders(a, b);
        i128 sum = (i128)(int64_t)a + (int64_t)b, product = (i128)(int64_t)a * (int64_t)b;
        int64_t result;
        CHECK(overflows(a, b, &result) == (sum != (int64_t)sum ? 1 : product != (int64_t)product ? 2 : 0));
    }
    CHECK(fields(0) == 8 && fields(0x80000020) == 11 && fields(0x1000000040000080) == 4);
}
