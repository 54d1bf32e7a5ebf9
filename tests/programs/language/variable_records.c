// Members of variably modified type are laid out as GCC does. Each expectation is also met by GCC.
#include "check.h"
#include <stddef.h>

static int evaluations;
static int counted(int n) { return evaluations++, n; }

static void layout(int n)
{
    struct mixed { char first; char text[counted(n)]; short middle; long long rows[n][2]; char last; } m;
    size_t middle = (1 + n + 1) & ~1, rows = (middle + 2 + 7) & ~7;
    CHECK(offsetof(struct mixed, text) == 1 && offsetof(struct mixed, middle) == middle);
    CHECK(offsetof(struct mixed, rows[1][1]) == rows + 24 && offsetof(struct mixed, last) == rows + 16 * n);
    CHECK(sizeof m == rows + 16 * n + 8 && _Alignof(struct mixed) == 8);
    CHECK((char *)&m.middle - (char *)&m == middle && sizeof m.rows == 16 * n);

    struct __attribute__((packed)) tight { char text[n]; int after; };
    CHECK(sizeof(struct tight) == n + 4 && offsetof(struct tight, after) == n);
    union either { char text[n]; int number; char more[2 * n]; };
    CHECK(sizeof(union either) == ((2 * n + 3) & ~3));
    struct outer { struct tight inner[2]; struct { char pad[n]; int hidden; }; char open[]; };
    CHECK(offsetof(struct outer, inner[1].after) == 2 * n + 4);
    CHECK(offsetof(struct outer, open) == offsetof(struct outer, hidden) + 4);
    CHECK(offsetof(struct { char text[n]; int after; }, after) == ((n + 3) & ~3));
}

static void values(int n)
{
    typedef struct { int id; int cells[n]; double weight; } row;
    n = 1000; // The type keeps the length that it was defined with.
    row table[3], copy = {}, *p = table;
    int length = sizeof copy.cells / sizeof(int);
    CHECK(copy.weight == 0 && copy.cells[length - 1] == 0);
    for (int i = 0; i < 3; i++, p++) {
        p->id = i, p->weight = i + 0.5;
        for (int j = 0; j < length; j++)
            p->cells[j] = 10 * i + j;
    }
    CHECK(p - table == 3);
    copy = table[0] = table[2];
    CHECK(copy.id == 2 && copy.weight == 2.5 && copy.cells[length - 1] == 19 + length);
    CHECK(table[0].weight == 2.5 && table[1].id == 1 && table[1].weight == 1.5);
}

static void pointer_member(int n)
{
    int grid[2][n];
    struct { int (*rows)[n]; int count; } view = { grid, 2 };
    view.rows[1][n - 1] = 7;
    CHECK(sizeof view == 16 && grid[1][n - 1] == 7);
}

#ifndef _WIN32
static void bit_fields(int n)
{
    struct { char text[n]; unsigned low : 3; int wide : 31; int : 0; unsigned char flag : 1; char last; } b = {};
    b.text[n - 1] = -1, b.low = 5, b.wide = -12345, b.flag = 1, b.last = 9;
    CHECK(b.text[n - 1] == (char)-1 && b.low == 5 && b.wide == -12345 && b.flag == 1 && b.last == 9);
    CHECK(offsetof(typeof(b), last) == ((n + 5 + 3) & ~3) + 1);
}
#endif

int main(void)
{
    for (volatile int n = 2; n < 11; n++) {
        layout(n);
        values(n);
        pointer_member(n);
#ifndef _WIN32
        bit_fields(n);
#endif
    }
    CHECK(evaluations == 9);
}
