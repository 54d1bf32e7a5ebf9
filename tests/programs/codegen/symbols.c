/* Code reaches symbols that are elsewhere, absent, far into an array, or one for each thread. */
// with: definitions.c
#include "check.h"

extern int outside, table[];
extern _Thread_local int thread_outside;
extern int absent __attribute__((weak));
int twice(int), *thread_address(void);

static _Thread_local struct { int first, rest[9]; } thread_own = {4, {5, 6}};
static char huge[40 << 20];
static int *const pointers[] = {&outside, &table[2]};
static int order;

int original(void) { return 9; }
int renamed(void) __attribute__((alias("original")));
__attribute__((section(".mine"))) int placed = 8;
__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }

OPAQUE static int add_loads(int index) { return index + outside + table[1] + thread_own.rest[1] + thread_own.rest[index]; }

int main(void) {
    int (*volatile function)(int) = twice;
    CHECK(add_loads(0) == 3 + 20 + 6 + 5 && function(4) == 8 && *pointers[0] == 3 && *pointers[1] == 30);
    thread_outside += thread_own.first;
    CHECK(thread_outside == 11 && thread_address() == &thread_outside && !&absent);
    char *volatile end = huge + sizeof huge;
    huge[sizeof huge - 1] = 7;
    CHECK(end[-1] == 7 && renamed() == 9 && placed == 8 && order == 12);
}
