#include <stdbool.h>
#include <stdio.h>

enum colour { RED, GREEN = 5, BLUE = -1 };
typedef struct node {
    const char *name;
    struct node *next;
    unsigned small : 3;
    int negative : 9;
    union {
        float real;
        short halves[2];
    };
} node;
typedef int lanes __attribute__((vector_size(16)));

int counter = 3;
static double table[2][2] = {{1, 2}, {3, 4.5}};
_Thread_local int per_thread = 7;

static int leaf(int value, node copy, long double wide) {
    static int calls = 40;
    calls++;
    return value + copy.small + (int)wide; // leaf
}

static int arrays(int rows, int columns) {
    int grid[rows][columns];
    _Alignas(64) char aligned[4] = "abc";
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) grid[row][column] = 10 * row + column;
    return grid[1][2] + aligned[3]; // arrays
}

int main(void) {
    node last = {"last", 0, 5, -7, {1.5f}}, first = {"first", &last};
    enum colour colour = GREEN;
    bool flag = true;
    lanes vector = {1, 2, 3, 4};
    double _Complex point = 1 + 2.0i;
    int (*function)(int, int) = arrays;
    int shadowed = 1;
    {
        int shadowed = 2;
        counter += shadowed; // inner
    }
    counter += shadowed; // outer
    int sum = leaf(10, last, 2.5L);
    sum += function(2, 3);
    printf("%d %d %d %g\n", sum, counter, last.negative, table[1][1] + per_thread);
    return 0;
}
