// `alloc_size` tells `__builtin_object_size`, and so `_FORTIFY_SOURCE`, how large a new object is.
// levels: -O1 -O2
#include "../check.h"

static char pool[256];
__attribute__((noinline, alloc_size(2))) void *take(int unused, unsigned long size) { return pool; }
__attribute__((noinline, alloc_size(1, 2))) void *take_array(int count, int size) { return pool; }
static inline __attribute__((always_inline)) unsigned long room(void *at) { return __builtin_object_size(at, 0); }

int main(void) {
    char *text = take(100, 24);
    CHECK(room(text) == 24);
    CHECK(room(text + 20) == 4);
    CHECK(__builtin_object_size(text, 2) == 24);
    CHECK(room(take_array(3, 8)) == 24);
    volatile int unknown = 5;
    CHECK(room(take_array(unknown, 8)) == -1ul);
}
