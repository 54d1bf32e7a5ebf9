// Each option of an `optimize` attribute or pragma takes effect, and survives inlining.
// flags: -ffast-math
#include "../check.h"
#include <limits.h>
#include <string.h>

enum { KEY_BYTES = 1024 };
static volatile char *volatile key_place;

__attribute__((optimize("O0"))) static void wipe(void *key) { memset(key, 0, KEY_BYTES); }

__attribute__((noinline)) static void wipes_by_call(void) {
    char key[KEY_BYTES];
    key_place = key;
    for (int i = 0; i < KEY_BYTES; i++) key_place[i] = 'K';
    wipe(key);
}

#define WIPES_ITSELF                                            \
    {                                                           \
        char key[KEY_BYTES];                                    \
        key_place = key;                                        \
        for (int i = 0; i < KEY_BYTES; i++) key_place[i] = 'K'; \
        memset(key, 0, KEY_BYTES);                              \
    }

__attribute__((optimize(0))) static void wipes_by_number(void);
static void wipes_by_number(void) WIPES_ITSELF
__attribute__((noinline, optimize("no-tree-dse"))) static void wipes_by_option(void) WIPES_ITSELF

#pragma GCC push_options
#pragma GCC optimize("O0")
static void wipes_by_pragma(void) WIPES_ITSELF
static inline __attribute__((always_inline)) int still_inlined(int x) { return x + 1; }
#pragma GCC pop_options

// A call would overwrite what it looks at.
static inline __attribute__((always_inline)) int key_bytes_left(void) {
    int left = 0;
    for (int i = KEY_BYTES / 4; i < KEY_BYTES / 2; i++) left += key_place[i] == 'K';
    return left;
}

__attribute__((optimize("no-fast-math"))) static double third(double x) { return x / 3; }

#pragma GCC optimize "-fwrapv"
static int grows(int x) { return x + 1 > x; }
#pragma GCC reset_options

__attribute__((optimize("O2", "no-strict-aliasing"))) static int after_float_store(int *number, float *same) {
    *number = 1;
    *same = 0;
    return *number;
}

int main(void) {
    wipes_by_call();
    CHECK(key_bytes_left() == 0);
    wipes_by_number();
    CHECK(key_bytes_left() == 0);
    wipes_by_option();
    CHECK(key_bytes_left() == 0);
    wipes_by_pragma();
    CHECK(key_bytes_left() == 0);
    CHECK(still_inlined(1) == 2);

    volatile double five = 5;
    CHECK(third(five) == 0x1.aaaaaaaaaaaabp+0);
    volatile int largest = INT_MAX;
    CHECK(!grows(largest));
    int number, *volatile first = &number;
    float *volatile second = (float *)&number;
    CHECK(after_float_store(first, second) == 0);
}
