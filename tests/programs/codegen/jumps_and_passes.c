/* Computed gotos and __builtin_setjmp in the shapes that tempt a pass to copy, merge or drop their targets. */
#include "check.h"
#include <string.h>
#define APART __attribute__((noinline))

APART int one_place(int i) { static void *t[] = {&&a, &&b, &&c}; goto *t[i]; a: b: return 1; c: return 2; }
APART int equal_ends(int i) { static void *t[] = {&&a, &&b, &&c}; goto *t[i]; a: return 1; b: return 1; c: return 1; }
APART int known_target(void) { static void *const t[] = {&&a, &&b}; int i = 1; goto *t[i]; a: return 1; b: return 2; }
APART int dead_jump(int i) { static void *t[] = {&&a, &&b}; if (0) goto *t[i]; if (i) goto b; a: return !!t[0]; b: return 2; }
APART int no_return(int i) { static void *t[] = {&&a, &&b}; goto *t[i]; a: __builtin_unreachable(); b: return 4; }
APART int to_the_start(int n) { void *volatile p; top: p = &&top; if (n-- > 3) goto *p; return n; }
APART int recursive(int n, int sum) { static void *t[] = {&&a, &&b}; goto *t[n > 0]; a: return sum; b: return recursive(n - 1, sum + n); }
APART static int specialized(int i, int k) { static void *t[] = {&&a, &&b}; goto *t[i & 1]; a: return k + i; b: return k * i; }
static inline int only_table_kept(int i) { static void *t[] __attribute__((used)) = {&&a, &&b}; goto *t[i]; a: return 1; b: return 2; }

APART int in_a_loop(int count, int is_adding, const char *text) {
    static void *t[] = {&&a, &&b};
    int result = 0;
    for (int i = 0; i < count; i++) {
        if (is_adding) result += 2; else result ^= 1;
        goto *t[text[i] & 1];
    a:  result += 3;
        continue;
    b:  result *= 2;
    }
    return result;
}

static void *buffer[5];
APART static void jump(void) { __builtin_longjmp(buffer, 1); }

APART int in_a_moving_frame(int size) {
    _Alignas(64) volatile char aligned[70000];
    char *volatile early = __builtin_alloca(size);
    aligned[size] = 3, early[0] = 4;
    if (__builtin_setjmp(buffer)) return aligned[size] + early[0] + ((__UINTPTR_TYPE__)aligned & 63);
    char *volatile late = __builtin_alloca(9 * size);
    memset(late, 0, 9 * size);
    jump();
    return 0;
}
APART int with_stack_arguments(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, double k) {
    if (__builtin_setjmp(buffer)) return a + b + c + d + e + f + g + h + i + j + k;
    jump();
    return 0;
}
APART int through_a_copy(int x) {
    void *outer[5];
    if (__builtin_setjmp(outer)) return x + 1;
    if (__builtin_setjmp(buffer)) memcpy(buffer, outer, sizeof outer);
    jump();
    return 0;
}
APART int both_kinds(int i) { static void *t[] = {&&a, &&b}; if (__builtin_setjmp(buffer)) goto *t[i]; jump(); a: return 1; b: return 2; }

int main(void) {
    CHECK(one_place(0) == 1 && one_place(1) == 1 && one_place(2) == 2 && equal_ends(2) == 1 && known_target() == 2);
    CHECK(dead_jump(0) == 1 && dead_jump(1) == 2 && no_return(1) == 4 && to_the_start(9) == 2 && recursive(4, 0) == 10);
    CHECK(specialized(2, 3) == 5 && specialized(3, 3) == 9);
    CHECK(in_a_loop(4, 1, "abca") == 48 && in_a_loop(4, 0, "bbca") == 38);
    CHECK(in_a_moving_frame(20) == 7 && with_stack_arguments(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) == 66);
    CHECK(through_a_copy(4) == 5 && both_kinds(1) == 2);
}
