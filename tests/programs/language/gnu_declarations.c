// flags: -Werror=declaration-after-statement -Werror=strict-prototypes -Werror=implicit-fallthrough
#include "../check.h"
#include <stddef.h>

static int sum(int rows, int columns; const int table[rows][columns], int columns, int rows) {
    int total = 0;
    for (int row = 0; row < rows; row++) total += table[row][columns - 1];
    return total + (int)sizeof table[0];
}

static int seven(void);
static int seven() { return 7; }

#define STEP(n) /* falls through */ case n: total += n;
static int steps(int from) {
    int total = 0;
    switch (from) {
    case 4:
        total = 100;
        __attribute__((fallthrough));
        STEP(3)
        STEP(2)
    }
    return total;
}

int main(void) {
    __extension__ _Static_assert(sizeof(int) == 4, "");
    __attribute__((unused)) const int width = 5;
    struct record { char name[width + 1]; int number; } record;
    static const int table[2][3] = {{1, 2, 3}, {4, 5, 6}};
    CHECK(sizeof record == 12 && offsetof(struct record, number) == 8);
    CHECK(sum(table, 3, 2) == 9 + 12);
    CHECK(seven() == 7 && steps(4) == 105 && steps(2) == 2);
    CHECK(defined_later(2) == 4); // warning: implicit declaration
}

int defined_later(int number) { return number * 2; }
