// A compare-and-swap whose result is unused can end its block, so that its way out on a mismatch leads to a jump.
#include "check.h"

static int calls;
OPAQUE static void count(void) { calls++; }

#define SWAPS(type)                                                                      \
    OPAQUE void forwards_##type(type *place, type old, type new, int skips) {            \
        if (skips) count();                                                              \
        else __sync_val_compare_and_swap(place, old, new);                               \
        count();                                                                         \
    }                                                                                    \
    OPAQUE void backwards_##type(type *place, type one, type other, int rounds) {        \
        while (rounds--) {                                                               \
            if (rounds & 1) __sync_val_compare_and_swap(place, one, other);              \
            else __sync_val_compare_and_swap(place, other, one + 2);                     \
        }                                                                                \
    }                                                                                    \
    static void check_##type(void) {                                                     \
        type place = 1;                                                                  \
        calls = 0;                                                                       \
        forwards_##type(&place, 5, 6, 0);                                                \
        CHECK(place == 1 && calls == 1);                                                 \
        forwards_##type(&place, 1, 6, 1);                                                \
        CHECK(place == 1 && calls == 3);                                                 \
        forwards_##type(&place, 1, 6, 0);                                                \
        CHECK(place == 6 && calls == 4);                                                 \
        backwards_##type(&place, 6, 7, 5);                                               \
        CHECK(place == 8);                                                               \
    }

SWAPS(char)
SWAPS(short)
SWAPS(int)
SWAPS(long)

int main(void) {
    check_char();
    check_short();
    check_int();
    check_long();
}
