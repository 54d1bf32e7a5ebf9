/* Programs that are right, though they come close to poison, or tempt the optimizer to read ahead. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __SANITIZE_ADDRESS__
#error the macro is missing
#endif

#define APART __attribute__((noipa))
volatile int one = 1;
static long total;

APART static void fill(void *object, size_t size) { memset(object, 1, size); total += size; }
/* It would meet any poison that an earlier frame has left. */
__attribute__((noipa, no_sanitize_address)) static void use_stack(void) { char wide[20000]; fill(wide, sizeof wide); }

APART static int find(const char *text, int limit) {
    for (int i = 0; i < limit; i++)
        if (text[i] == 0)
            return i;
    return -1;
}
APART static int every_third(const int *numbers, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += numbers[3 * i];
    return sum;
}
APART static int where_set(const int *numbers, const char *flags, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        if (flags[i])
            sum += numbers[i];
    return sum;
}
APART static int three_bytes(const unsigned char *bytes) { return bytes[0] | bytes[1] << 8 | bytes[2] << 16; }
APART static int perhaps(const int *number, int count, int wanted) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        if (wanted)
            sum += *number;
    return sum;
}

static void reads(void) {
    char *text = strdup("a text of some length, which no vector divides");
    total += find(text, 1000) + (strcmp(text + strlen(text), "ab") != 0) + three_bytes((void *)(text + strlen(text) - 2));
    int *numbers = calloc(3 * 63 + 1, sizeof(int));
    total += every_third(numbers, 64);
    char flags[64] = {1, 1};
    total += where_set(numbers + 3 * 63 - 1, flags, 64);
    struct { char tag; unsigned a : 3, b : 12; } __attribute__((packed)) *bits = calloc(1, 3);
    bits->b = 77;
    total += bits->b;
    free(bits);
    free(text);
    free(numbers);
    total += perhaps(numbers, 100, !one);
}

APART static void scopes(int kind) {
    int *dangling;
    for (int i = 0; i < 3; i++) {
        int inner[3];
        fill(dangling = inner, sizeof inner);
        if (i == kind)
            continue;
        char large[1000];
        fill(large, sizeof large);
    }
    for (int i = 0; i < 10 * one; i++)
        if (kind > 5)
            total += *dangling;
    int again = 2;
    {
        char skipped[9];
    inside:
        fill(skipped, sizeof skipped);
    }
    if (again--)
        goto inside;
back:
    {
        long left[2];
    stays:
        fill(left, sizeof left);
        if (again++ == 0)
            goto stays;
        if (again < 3)
            goto back;
    }
    for (int i = 0; i < 2; i++)
        switch (kind) {
            short before_cases[3];
        case 1:
            fill(before_cases, sizeof before_cases);
        }
    total += ({ struct { int a[3]; } made; fill(&made, sizeof made); made; }).a[one];
}

APART static void arrays(int size) {
    for (int i = 1; i < 4; i++) {
        char variable[size * i];
        fill(variable, sizeof variable);
        printf("%d %d %d %d %d %d %d %d\n", i, i, i, i, i, i, i, variable[0]);
    }
    use_stack();
    fill(alloca(size), size);
}

static jmp_buf target;
static void *builtin_target[5];
APART static void jump(int depth, int is_builtin) {
    char buffer[33];
    fill(buffer, sizeof buffer);
    if (depth)
        jump(depth - 1, is_builtin);
    else if (is_builtin)
        __builtin_longjmp(builtin_target, 1);
    else
        longjmp(target, 1);
    fill(buffer, sizeof buffer);
}
APART static void jumps(void) {
    if (!setjmp(target))
        jump(5, 0);
    use_stack();
}
APART static void builtin_jumps(void) {
    if (!__builtin_setjmp(builtin_target))
        jump(5, 1);
    use_stack();
}

APART static long double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    long double result = 0;
    while (count--)
        result += va_arg(list, long double);
    va_end(list);
    return result;
}

static int peek(const char *beyond) __attribute__((no_sanitize("address")));
static int peek(const char *beyond) { return *(const volatile char *)beyond & 0; }
__attribute__((optimize("O0"))) static void unoptimized(void) { char own[3]; fill(own, 3); }
__attribute__((target_clones("avx2", "default"))) int cloned(const int *number) { return *number; }

__attribute__((section("listed"), used)) static int first = 1, second = 2;
extern int __start_listed[], __stop_listed[];
static _Thread_local char own[5];

static void *thread(void *unused) {
    char buffer[7];
    memset(buffer, 0, 6 + one);
    own[3 + one] = buffer[one];
    pthread_exit(0);
}

/* Cancelling it unwinds its frames, after which the thread's own end needs the stack clean. */
static void clean_up(char (*buffer)[3000]) { total++; }
static void *cancelled(void *unused) {
    char buffer[3000] __attribute__((cleanup(clean_up))), other[9], third[9];
    fill(other, sizeof other);
    fill(third, sizeof third);
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return 0;
}

int main(void) {
    reads();
    scopes(one);
    use_stack();
    arrays(10 * one);
    use_stack();
    jumps();
    builtin_jumps();
    total += sum(2, 1.0L, 2.0L) + peek("abc" + 4 + one) + cloned(&first);
    unoptimized();
    for (int *listed = __start_listed; listed < __stop_listed; listed++)
        total += *listed;
    pthread_t other;
    pthread_create(&other, 0, thread, 0);
    pthread_join(other, 0);
    pthread_create(&other, 0, cancelled, 0);
    pthread_join(other, 0);
    printf("%ld\n", total);
}
