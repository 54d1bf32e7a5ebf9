#include "check.h"

static int apply(int (*function)(int), int value) { return function(value); }

/* Each activation's nested function must see that activation's variables. */
static int depth_sum(int depth) {
    int own = depth;
    int below(void) { return depth ? depth_sum(depth - 1) : 0; }
    int total(void) { return below() + own; }
    return total();
}

static int with_arrays(int n) {
    int squares[n];
    struct { int calls; } counts = { 0 };
    void fill(int index) {
        void store(void) {
            squares[index] = index * index;
            counts.calls++;
            if (index + 1 < sizeof squares / sizeof *squares) fill(index + 1);
        }
        store();
    }
    fill(0);
    return squares[n - 1] + counts.calls;
}

int main(void) {
    static int factor = 3;
    int scaled(int value) { return value * factor; }
    CHECK(apply(scaled, 5) == 15);
    CHECK(depth_sum(4) == 10);
    CHECK(with_arrays(5) == 21);
    double total = 0;
    void add(amount) float amount; { again: total += amount; if (total < 2) goto again; }
    add(0.75);
again:
    CHECK(total == 2.25);
    return 0;
}
