// Small functions that take structs by value, which every level inlines, keep their own copies.
#include "check.h"

typedef struct { long long x, y, z; } Triple;

static Triple bump(Triple own, Triple other) {
    own.x += other.z;
    return own;
}

OPAQUE static long long twice(Triple *shared) {
    Triple first = bump(*shared, *shared), second = bump(first, *shared);
    return shared->x * 100 + first.x * 10 + second.x;
}

int main(void) { CHECK(twice(&(Triple){1, 2, 3}) == 147); }
