/* Copies of records keep their meaning when source and destination meet, and punning works where GCC allows it. */
#include "check.h"
#include <stdarg.h>
typedef struct { int a, b; } Small;
typedef struct { long long a, b, c[20]; } Large;
static Large shared = {1, 2};

OPAQUE static Large swapped(const Large *from) { Large to = {0}; to.a = from->b; to.b = from->a; return to; }
OPAQUE static Large from_shared(void) { return (Large){shared.b, shared.a}; }
OPAQUE static Small flipped(const Small *from) { return (Small){from->b, from->a}; }
OPAQUE static long long spoil(Large copy) { shared.a = 50; copy.b = 60; return copy.a; }
static void wipe(Large *large) { large->a = 0; }
static void wipe_small(Small *small) { small->a = 0; }
OPAQUE static Large cleaned(void) { __attribute__((cleanup(wipe))) Large large = {7}; return large; }
OPAQUE static Small cleaned_small(void) { __attribute__((cleanup(wipe_small))) Small small = {8}; return small; }
OPAQUE static int old_style(c, f, s) char c; float f; Small s; { return c + f + s.b; }

typedef struct { _Alignas(64) int value; } Aligned;
OPAQUE static int is_aligned(int pad, Aligned argument) { volatile size_t at = (size_t)&argument; return at % 64 == 0 && argument.value == pad; }

typedef struct { char bytes[3]; } Odd;
OPAQUE static int odd_sum(int count, ...) {
    va_list list, again;
    va_start(list, count);
    va_copy(again, list);
    int sum = 0;
    while (count--) sum += va_arg(list, Odd).bytes[2] + va_arg(again, Odd).bytes[0];
    return sum;
}

union Pun { float real; int whole; short halves[2]; };
OPAQUE static int through_union(union Pun *pun) { pun->whole = 1; pun->halves[1] = 2; pun->real *= 1; return pun->whole; }
typedef short __attribute__((may_alias)) Any;
OPAQUE static int through_may_alias(int *whole, Any *half) { *whole = 1; *half = 2; return *whole; }
OPAQUE static int through_bytes(Small *small, char *byte) { small->a = 1; *byte = 3; return small->a; }

struct __attribute__((packed)) Bits { signed char a : 3; unsigned long long b : 63; __int128 c : 127; _Bool d : 1; unsigned e : 17; };

int main(void) {
    Large large = {3, 4};
    large = swapped(&large);
    shared = from_shared();
    CHECK(large.a == 4 && large.b == 3 && shared.a == 2 && shared.b == 1);
    Small small = {5, 6};
    small = flipped(&small);
    CHECK(small.a == 6 && small.b == 5);
    small = (Small){small.b, small.a};
    CHECK(small.a == 5 && small.b == 6);
    CHECK(spoil(shared) == 2 && shared.b == 1 && cleaned().a == 7 && cleaned_small().a == 8);
    CHECK((small.a ? large : shared).a == 4 && ({ Large inner = {9}; inner; }).a + ({ Large inner = {1}; inner; }).a == 10);
    CHECK(old_style(1, 2.0f, small) == 9 && is_aligned(4, (Aligned){4}));
    Odd odd = {{1, 2, 3}};
    CHECK(odd_sum(7, odd, odd, odd, odd, odd, odd, odd) == 28);

    int whole;
    CHECK(through_union(&(union Pun){0}) == 0x20001 && through_may_alias(&whole, (Any *)&whole) == 2);
    CHECK(through_bytes(&small, (char *)&small) == 3);

    volatile __int128 big = -((__int128)0x123456789 << 90) - 5;
    struct Bits bits = {-2, ~0ull >> 2, big, 1, 99999};
    CHECK(bits.a == -2 && bits.b == ~0ull >> 2 && bits.c == big && bits.d && bits.e == 99999);
    CHECK((bits.e += 40000) == 8927 && bits.c-- == big && bits.c == big - 1 && (bits.a = 5) == -3 && bits.b == ~0ull >> 2 && bits.d);

    int counter = 0, repeated[11] = {[1 ... 9] = ++counter, [4] = 7};
    CHECK(counter == 1 && repeated[0] == 0 && repeated[1] == 1 && repeated[4] == 7 && repeated[9] == 1 && repeated[10] == 0);
    char text[50] = "a string that is longer than thirty-two bytes", brief[7] = "seven!!";
    CHECK(text[44] == 's' && text[49] == 0 && !memcmp(brief, "seven!!", 7));
}
