/* Names and definitions: asm labels, aliases, weak symbols, inline definitions and the builtins that need inlining. */
#include "check.h"
int target(void) { return 4; }
int by_label(void) __asm__("target");
int by_alias(void) __attribute__((alias("target")));
static int hidden_number = 9;
extern int shown_number __attribute__((alias("hidden_number")));
extern int absent __attribute__((weak));
__attribute__((weak)) int replaceable(void) { return 6; }

/* The way that glibc wraps a function: the inline body calls the real one under another name. */
#define WRAPPER extern inline __attribute__((gnu_inline, always_inline))
size_t real_strspn(const char *, const char *) __asm__("strspn");
WRAPPER size_t strspn(const char *text, const char *set) { return real_strspn(text, set) + 1000; }
size_t real_strcspn(const char *, const char *) __asm__("strcspn");
extern inline __attribute__((gnu_inline)) size_t strcspn(const char *text, const char *set) { return real_strcspn(text, set); }
WRAPPER int format(char *to, const char *pattern, ...) { sprintf(to, pattern, __builtin_va_arg_pack()); return __builtin_va_arg_pack_len(); }

static int first(void) { static int same_name = 1; return same_name++; }
static int second(void) { static int same_name = 10; return same_name++; }
static int *literal = (int[]){1, 2, 3} + 1;

static void *resume[5];
OPAQUE static void leave(void) { __builtin_longjmp(resume, 1); }
OPAQUE static int dereference_is_not_run(int *null) { return __builtin_constant_p(*null); }

int main(void) {
    CHECK(by_label() == 4 && by_alias() == 4 && shown_number == 9 && replaceable() == 6 && &absent == NULL);
    const char *volatile word = "aab";
    CHECK(strspn(word, "a") == 1002 && strcspn(word, "b") == 2);
    char text[20];
    CHECK(format(text, "%d %s", 1, "two") == 2 && !strcmp(text, "1 two"));
    CHECK(first() + second() + first() == 13 && literal[1] == 3 && !dereference_is_not_run(NULL));
    if (!__builtin_setjmp(resume)) leave(), abort();
#ifdef __x86_64__
    __builtin_cpu_init();
    CHECK(__builtin_cpu_supports("sse2") && __builtin_cpu_supports("x86-64") && !(__builtin_cpu_is("intel") && __builtin_cpu_is("amd")));
#endif
}
