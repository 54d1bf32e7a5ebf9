/* What the host does with no plugin's help. Nothing defines `impossible`, so a branch that stays fails the link. */
// flags: --passes=none
#include "check.h"
#include <stdio.h>
#include <string.h>

#define ALWAYS static inline __attribute__((always_inline))
#define ONLY_INLINE extern inline __attribute__((always_inline, gnu_inline))

void impossible(void);

ONLY_INLINE int no_other_body(int x) { return x + 1; }
ONLY_INLINE int nested(int x) { return no_other_body(x) * no_other_body(x + 1); }

ALWAYS int several_returns(int x) {
    int table[3] = {x, x + 1, x + 2};
    for (int i = 0; i < 3; i++)
        if (table[i] % 3 == 0) return i;
    return -1;
}

struct big { long a[6]; };
ALWAYS long spoil(struct big copy) { return ++copy.a[5]; }

ALWAYS int on_the_stack(int size) {
    volatile char bytes[size];
    bytes[size - 1] = 3;
    return bytes[size - 1];
}

ONLY_INLINE int format(char *to, const char *pattern, ...) {
    if (__builtin_va_arg_pack_len() > 9) impossible();
    return snprintf(to, 64, pattern, __builtin_va_arg_pack());
}
ONLY_INLINE int format_after_seven(char *to, const char *pattern, ...) { return format(to, pattern, 7, __builtin_va_arg_pack()); }
ONLY_INLINE int count(int first, ...) { return __builtin_va_arg_pack_len(); }
ONLY_INLINE int count_with_two_more(int first, ...) { return count(first, 1, 2, __builtin_va_arg_pack()); }

static inline void only_on_a_dead_path(void) { impossible(); }

ALWAYS int checked(int x) {
    if (__builtin_constant_p(x) && x > 100) only_on_a_dead_path();
    return x;
}

ALWAYS size_t room(void *pointer) { return __builtin_object_size(pointer, 0); }

#ifdef __x86_64__
ALWAYS int add_immediate(int x, const int amount) {
    __asm__("addl %1, %0" : "+r"(x) : "i"(amount > 2 ? amount * 2 : 1) : "cc");
    return x;
}
#endif

int main(int argc, char **argv) {
    struct big big = {{0, 0, 0, 0, 0, 5}};
    char text[64];
    int total = 0;

    CHECK(nested(argc) == 6);
    CHECK(several_returns(argc) == 2 && several_returns(argc + 2) == 0);
    CHECK(spoil(big) == 6 && big.a[5] == 5);
    for (int i = 0; i < 2000; i++) total += on_the_stack(50000 + argc);
    CHECK(total == 6000);
    CHECK(format(text, "%d %.1f %s", argc, 2.5, "x") == 7 && strcmp(text, "1 2.5 x") == 0);
    CHECK(format_after_seven(text, "%d %d %d %d %d", 1, 2, 3, 4) == 9 && strcmp(text, "7 1 2 3 4") == 0);
    CHECK(count(0) == 0 && count_with_two_more(0, 1.5, "x", 3) == 5);
    CHECK(checked(argc) == 1 && checked(5) == 5);
    CHECK(room(*argv) == (size_t)-1 && __builtin_object_size(*argv, 2) == 0);
    CHECK(room(text + 4) == 60 || room(text + 4) == (size_t)-1);
#if defined __OPTIMIZE__ && defined __x86_64__
    CHECK(add_immediate(argc, 3) == 7);
#endif
    return 0;
}
