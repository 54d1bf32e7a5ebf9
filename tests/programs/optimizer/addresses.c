// Addresses that change from one iteration to the next in ways that are easy to miss, and lanes of vectors.
#include "check.h"

#define SEALED __attribute__((noipa))

struct point { int x, y; };
struct link { struct point *point; struct link *next; };

// `a->point` is known at the top of the loop, but it is not the same each time, and nor is what lies behind it.
SEALED static int chase(struct link *a, struct point *last) {
    int total = 0;
    do {
        total = total * 10 + a->point->x - a->point->y;
        a = a->next;
    } while (a->point != last);
    return total;
}

SEALED static int column(const int *grid, int width, int row, int from) {
    int total = 0;
    for (int i = from; i < width; i += 2) total += grid[row * width + i] * grid[(row - 1) * width + i + 1];
    return total;
}

SEALED static long length(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

SEALED static long run(const short *numbers, long i) {
    while (numbers[i + 1] > 0) i += 2;
    return i;
}

SEALED static void open_gap(int *numbers, int count) {
    for (int i = count; i > 0; i--) numbers[i] = numbers[i - 1];
}

SEALED static void smear_down(int *numbers, int count) {
    for (int i = count; i > 0; i--) numbers[i - 1] = numbers[i];
}

SEALED static void clear_down(int *numbers, int count) {
    while (count--) numbers[count] = 0;
}

SEALED static void scale(int *numbers, int count, int by) {
    for (int i = 0; i < count; i++) numbers[i] = (numbers[i] >> by) + ((unsigned)numbers[i] << by >> by);
}

SEALED static int two_arrays(int length) {
    volatile int first[length], second[length];
    second[0] = 2;
    first[0] = 1;
    return second[0];
}

typedef float floats __attribute__((vector_size(16)));
typedef short shorts __attribute__((vector_size(16)));
union lanes { floats whole; float parts[4]; unsigned char bytes[16]; long long halves[2]; };

static floats spread(float a, float b) { return (floats){a, 0, b, -1}; }

SEALED static float accumulate(int turns) {
    union lanes sum = {{0}};
    while (turns--) {
        sum.whole += spread(1, 2);
        sum.parts[1] += sum.parts[2];
    }
    sum.bytes[15] &= 0x7f;
    sum.whole *= 2;
    return sum.halves[1] > 0 ? sum.parts[0] + sum.parts[1] * 10 + sum.parts[3] * 1000 : 0;
}

SEALED static shorts offset(shorts x) {
    short step = -3;
    return x + (shorts){1, 2, step, 4, 5, 6, 7, step} + step;
}

int main(void) {
    struct point points[] = {{2, 1}, {5, 2}, {9, 4}, {0, 0}};
    struct link links[] = {{points, links + 1}, {points + 1, links + 2}, {points + 2, links + 3}, {points + 3}};
    CHECK(chase(links, points + 3) == 135);

    int n[] = {1, 2, 3, 4, 5, 6, 7, 8, -64};
    CHECK(column(n, 4, 1, 0) == 38 && column(n + 1, 4, 1, -1) == 5 * 2 + 7 * 4 - 64 * 6);
    CHECK(length("") == 0 && length("gantry") == 6 && run((short[]){0, 1, 0, 1, 0, -1}, 0) == 4);
    open_gap(n + 1, 4);
    CHECK(!memcmp(n, (int[]){1, 2, 2, 3, 4, 5, 7, 8}, 32));
    smear_down(n + 3, 3);
    clear_down(n + 1, 2);
    CHECK(!memcmp(n, (int[]){1, 0, 0, 7, 7, 7, 7, 8}, 32));
    scale(n + 1, 8, 2);
    CHECK(n[3] == 8 && n[7] == 10 && n[8] == 0x3fffffc0 - 16);

    CHECK(two_arrays(4) == 2);

    CHECK(accumulate(3) == 6246);
    shorts moved = offset((shorts){0, 10});
    CHECK(moved[0] == -2 && moved[1] == 9 && moved[2] == -6 && moved[6] == 4 && moved[7] == -6);
}
