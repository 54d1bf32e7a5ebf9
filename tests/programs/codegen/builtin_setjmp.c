/* __builtin_setjmp keeps all that a jump needs in its five words, laid out as GCC's are. */
// with-gcc: jump_back.c
#include "check.h"
#define APART __attribute__((noipa))
void jump_from_gcc(void **buffer);
int is_jumped_back_to_gcc(void (*jump)(void **));

static volatile long whole = 3;
static volatile double real = 0.5;
APART static void leave(void **buffer) { __builtin_longjmp(buffer, 1); }

/* Each fills the registers that a callee must save, and needs them again after the call. */
#define WITH_MANY_VALUES(call) do { \
        long a = whole, b = whole * 2, c = whole * 3, d = whole * 4, e = whole * 5, f = whole * 6, g = whole * 7; \
        double s = real, t = real * 2, u = real * 3, v = real * 4, w = real * 5, x = real * 6, y = real * 7, z = real * 8; \
        call; \
        CHECK(a == whole && b == 2 * a && c == 3 * a && d == 4 * a && e == 5 * a && f == 6 * a && g == 7 * a); \
        CHECK(s == real && t == 2 * s && u == 3 * s && v == 4 * s && w == 5 * s && x == 6 * s && y == 7 * s && z == 8 * s); \
    } while (0)
APART static void disturb(void (*jump)(void **), void **buffer) { whole++, real++; WITH_MANY_VALUES((whole--, real--, jump(buffer))); }

APART static int counts(void (*jump)(void **), int limit) {
    struct { void *buffer[5]; long after; } state = {.after = 77};
    volatile int count = 0;
    char sized[limit + 1];
    sized[limit] = 9;
    if (__builtin_setjmp(state.buffer)) count++;
    if (count < limit) disturb(jump, state.buffer);
    CHECK(state.after == 77 && sized[limit] == 9);
    return count;
}

/* A continuation: the stack is saved before the buffer is filled, and comes back over whatever is there by then. */
static void *continuation[5];
static char saved[4096], *low, *high;
APART static void save_stack(void) {
    volatile char here;
    low = (char *)&here;
    for (char *byte = low; byte < high; byte++) saved[byte - low] = *(volatile char *)byte;
}
APART static void restore_stack(volatile char *room) {
    for (char *byte = low; byte < high; byte++) *(volatile char *)byte = saved[byte - low];
    __builtin_longjmp(continuation, 1);
}
APART static int resumed(int kept) {
    save_stack();
    if (__builtin_setjmp(continuation)) return kept;
    return 0;
}
APART static void far_below(void) { volatile char room[2 * sizeof saved]; restore_stack(room); }
APART static void continues(void) {
    static volatile int returns;
    int result = resumed(42);
    if (!returns++) far_below();
    CHECK(result == 42 && returns == 2);
}

int main(void) {
    WITH_MANY_VALUES(CHECK(counts(leave, 3) == 3));
    WITH_MANY_VALUES(CHECK(counts(jump_from_gcc, 2) == 2));
    WITH_MANY_VALUES(CHECK(is_jumped_back_to_gcc(leave)));
    volatile char top;
    high = (char *)&top;
    continues();
    return 0;
}
