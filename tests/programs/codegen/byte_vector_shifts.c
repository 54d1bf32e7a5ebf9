// x86 has no shift of bytes, so each is made from a shift of words and a mask.
#include "check.h"

typedef unsigned char bytes __attribute__((vector_size(16)));
typedef signed char signed_bytes __attribute__((vector_size(16)));

OPAQUE static bytes right(bytes value, unsigned char count) { return value >> count; }
OPAQUE static bytes left(bytes value, unsigned char count) { return value << count; }
OPAQUE static signed_bytes signed_right(signed_bytes value, signed char count) { return value >> count; }

int main(void) {
    bytes value;
    for (int lane = 0; lane < 16; lane++) value[lane] = 255 - 13 * lane;
    for (int count = 0; count < 8; count++)
        for (int lane = 0; lane < 16; lane++) {
            CHECK(right(value, count)[lane] == value[lane] >> count);
            CHECK(left(value, count)[lane] == (unsigned char)(value[lane] << count));
            CHECK(signed_right((signed_bytes)value, count)[lane] == (signed char)value[lane] >> count);
        }
}
