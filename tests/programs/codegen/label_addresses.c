/* &&label is the address of the label's code, and `goto *` takes any way of computing it. */
#include "check.h"
#include <stdint.h>
#define APART __attribute__((noipa))
#define HERE ({ __label__ here; here: (uintptr_t)&&here; })
APART static uintptr_t caller(void) { return (uintptr_t)__builtin_return_address(0); }
static int is_within(uintptr_t address, void *function) { return address - (uintptr_t)function < 1024; }

APART static void brackets_a_call(void) {
    uintptr_t before = HERE, call = caller(), after = HERE;
    CHECK(is_within(before, brackets_a_call) && before < call && call <= after && is_within(after, brackets_a_call));
}

static inline __attribute__((always_inline)) uintptr_t traced(void) { return HERE; }
APART static uintptr_t first_user(void) { return traced(); }
APART static uintptr_t second_user(void) { return traced(); }

APART static uintptr_t never_reached(void) { return (uintptr_t)&&dead; dead: return 0; }

enum { ADD, DOUBLE, LOOP, WHERE, STOP };
static const unsigned char program[] = {ADD, DOUBLE, ADD, LOOP, WHERE, STOP};
#define HANDLERS(NEXT) \
    const unsigned char *next = program; \
    long value = 0, rounds = 3; \
    NEXT; \
    add: value += step; NEXT; \
    twice: value *= 2; NEXT; \
    loop: if (--rounds) next = program; NEXT; \
    where: { uintptr_t call = caller(); CHECK(call - (uintptr_t)&&where < 128); } NEXT; \
    stop: return value
APART static long by_table(long step) {
    static void *const table[] = {&&add, &&twice, &&loop, &&where, &&stop};
    HANDLERS(goto *table[*next++]);
}
APART static long by_local_table(long step) {
    void *table[] = {&&add, &&twice, &&loop, &&where, &&stop};
    HANDLERS(goto *table[*next++]);
}
APART static long by_distance(long step) {
    static const int table[] = {0, &&twice - &&add, &&loop - &&add, &&where - &&add, &&stop - &&add};
    static const short from_end = &&add - &&stop + 1;
    CHECK(table[LOOP] == &&loop - &&add && from_end == 1 - table[STOP]);
    HANDLERS(goto *(&&add + table[*next++]));
}

/* Threaded code: the function hands out its labels, and later runs a list of them. */
APART static long threaded(void **code, void **labels) {
    if (labels) return labels[0] = &&one, labels[1] = &&ten, labels[2] = &&end, 0;
    long sum = 0;
    goto **code++;
one: sum += 1; goto **code++;
ten: sum += 10; goto **code++;
end: return sum;
}

/* Two copies of one jump share its labels. GCC refuses to inline this. */
static inline __attribute__((always_inline)) int choose(int which) {
    void *volatile target = which ? &&yes : &&no;
    goto *target;
yes: return 5;
no: return 6;
}
APART static int chooses_twice(int which) { return 10 * choose(which) + choose(!which); }

int main(void) {
    brackets_a_call();
    CHECK(is_within(first_user(), first_user) && is_within(second_user(), second_user) && first_user() != second_user());
    CHECK(is_within(never_reached(), never_reached));
    CHECK(by_table(2) == 42 && by_local_table(2) == 42 && by_distance(2) == 42);
    void *labels[3];
    threaded(NULL, labels);
    CHECK(threaded((void *[]){labels[1], labels[0], labels[1], labels[2]}, NULL) == 21);
    CHECK(chooses_twice(1) == 56 && chooses_twice(0) == 65);
}
