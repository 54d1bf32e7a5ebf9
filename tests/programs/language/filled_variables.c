// flags: -ftrivial-auto-var-init=pattern -w
#include "../check.h"

OPAQUE static int all_are(const void *bytes, unsigned long size, int value) {
    for (unsigned long i = 0; i < size; i++) if (((const unsigned char *)bytes)[i] != value) return 0;
    return 1;
}

OPAQUE static void dirty_stack(void) { volatile char bytes[512]; for (int i = 0; i < 512; i++) bytes[i] = 1; }

OPAQUE static void with_pattern(int length) {
    unsigned scalar;
    _Bool truth;
    char array[40], variable[length];
    struct { char first; long second; } padded = {.first = length, .second = length};
    CHECK(scalar == 0xfefefefe && !truth);
    CHECK(all_are(array, sizeof array, 0xfe) && all_are(variable, length, 0xfe));
    CHECK(all_are((char *)&padded + 1, 3, 0));
    for (int round = 0; round < 2; round++) {
        int again;
        CHECK(again == (int)0xfefefefe);
        again = 0;
    }
}

OPAQUE __attribute__((optimize("trivial-auto-var-init=zero"))) static void with_zeros(void) {
    double number, array[9];
    CHECK(number == 0 && all_are(array, sizeof array, 0));
}

int main(void) {
    dirty_stack();
    with_pattern(30);
    dirty_stack();
    with_zeros();
}
