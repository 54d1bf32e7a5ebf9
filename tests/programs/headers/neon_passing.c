// Neon's types travel between Gantry's code and GCC's, in both directions.
// targets: aarch64
// with-gcc: neon_passing.c
#include "check.h"
#include <string.h>
#define ONLY_MACROS
#include "support/neon_passing.c"

#define DEFINE(T) \
    PICKER(T, our_pick_##T) CALLER(T, our_call_##T) \
    __typeof__(our_pick_##T) their_pick_##T; \
    __typeof__(our_call_##T) their_call_##T;
EACH_TYPE(DEFINE)
int16x4x3_t their_last(int count, ...);

static void fill(void *object, size_t size) {
    for (size_t i = 0; i < size; i++) ((unsigned char *)object)[i] = i * 7 + 3;
}

#define CHECK_TYPE(T) { \
    T from[4], to[2][4]; \
    fill(from, sizeof from); \
    our_call_##T(their_pick_##T, from, to[0]); \
    their_call_##T(our_pick_##T, from, to[1]); \
    for (int i = 0; i < 8; i++) CHECK(memcmp(&from[i % 4], &to[i / 4][i % 4], sizeof(T)) == 0); \
}

int main(void) {
    EACH_TYPE(CHECK_TYPE)
    int16x4x3_t lists[3];
    fill(lists, sizeof lists);
    for (int count = 1; count <= 3; count++) {
        int16x4x3_t last = their_last(count, lists[0], lists[1], lists[2]);
        CHECK(memcmp(&last, &lists[count - 1], sizeof last) == 0);
    }
}
