// An address that is computed with integers may reach any object whose address was exposed (TS 6010).
#include "check.h"
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noipa)) static

static int from[8], to[8];
static const int table[8] = { 1, 2, 3 };
static volatile int distance;

APART int by_sum(int d) {
    to[0] = 1;
    *(int *)((uintptr_t)from + d) = 2;
    return to[0];
}

APART int by_signed_difference(int d) {
    to[0] = 1;
    *(int *)((intptr_t)from - d) = 2;
    return to[0];
}

APART int by_scaled_sum(long words) {
    to[0] = 1;
    *(int *)((uintptr_t)from + words * sizeof(int)) = 2;
    return to[0];
}

static uintptr_t advance(const void *base, int d) { return (uintptr_t)base + d; }

APART int then_indexed(int d, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        ((int *)advance(from, d))[i] = i + 1;
        sum += to[0];
    }
    return sum;
}

APART int by_steps_up(const int *goal) {
    uintptr_t address = (uintptr_t)from;
    while (address != (uintptr_t)goal) address += sizeof(int);
    to[0] = 1;
    *(int *)address = 2;
    return to[0];
}

APART int by_steps_down(int count) {
    uintptr_t address = (uintptr_t)from;
    to[0] = 1;
    for (int i = 0; i < count; i++) address -= sizeof(int);
    *(int *)address = 2;
    return to[0];
}

/* At most one of the two arrays can follow the other. */
int earlier[64] = {1}, later[64] = {1};
#define BY_LITERAL(first, second)                                                                                      \
    APART int from_##first##_by_literal(void) {                                                                        \
        if ((uintptr_t)first + sizeof first != (uintptr_t)second) return 2;                                            \
        second[0] = 1;                                                                                                 \
        *(int *)((uintptr_t)first + sizeof first) = 2;                                                                 \
        return second[0];                                                                                              \
    }
BY_LITERAL(earlier, later)
BY_LITERAL(later, earlier)

APART int by_union(int d) {
    union {
        int *pointer;
        uintptr_t number;
    } address = { from };
    address.number += d;
    to[0] = 1;
    *address.pointer = 2;
    return to[0];
}

APART int from_constant_data(long words) {
    const int *cell = (const int *)((uintptr_t)table + words * sizeof(int));
    int old = *cell;
    to[0] = old + 1;
    return *cell - old;
}

APART int between_locals(void) {
    int a[4], b[4];
    distance = (uintptr_t)b - (uintptr_t)a;
    b[0] = 1;
    *(int *)((uintptr_t)a + distance) = 2;
    return b[0];
}

APART int between_allocations(void) {
    int *a = malloc(16), *b = malloc(16);
    volatile intptr_t words = ((intptr_t)b - (intptr_t)a) / 4;
    *b = 1;
    *(int *)((uintptr_t)a + words * 4) = 2;
    return *b;
}

int main(void) {
    distance = (uintptr_t)to - (uintptr_t)from;
    CHECK(by_sum(distance) == 2);
    CHECK(by_signed_difference(-distance) == 2);
    CHECK(by_scaled_sum(distance / 4) == 2);
    CHECK((distance > 0 ? by_steps_up(to) : by_steps_down(-distance / 4)) == 2);
    CHECK(from_earlier_by_literal() == 2 && from_later_by_literal() == 2);
    CHECK(by_union(distance) == 2);
    to[0] = 50;
    CHECK(then_indexed(distance, 3) == 3);
    CHECK(from_constant_data(((intptr_t)to - (intptr_t)table) / 4) == 1);
    CHECK(between_locals() == 2);
    CHECK(between_allocations() == 2);
}
