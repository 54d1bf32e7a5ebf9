// Each nest is compiled twice, once with no optimization, and the two must leave the same memory behind for every size
// and overlap of their matrices.
// levels: -O2 -O3
#include "check.h"

enum { WIDTH = 21, SIZE = 2000 };
static double memory[4 * SIZE], expected[4 * SIZE];

typedef void Nest(int n, int m, int w, double *first, double *second, double *third);

#define BODY(...)                                                                                  \
    (int n, int m, int w, double *first, double *second, double *third) {                          \
        double(*a)[WIDTH] = (void *)first, (*b)[WIDTH] = (void *)second, (*c)[WIDTH] = (void *)third; \
        (void)a, (void)b, (void)c, (void)w;                                                        \
        __VA_ARGS__                                                                                \
    }
#define NEST(name, ...)                                   \
    __attribute__((noipa)) static void name BODY(__VA_ARGS__) \
    __attribute__((noipa, optimize("O0"))) static void plain_##name BODY(__VA_ARGS__)
#define FOR(i, from, to) for (int i = (from); i < (to); i++)

NEST(product, FOR(i, 0, m) FOR(j, 0, n) {
    a[i][j] = 0;
    FOR(k, 0, m) a[i][j] += b[i][k] * c[k][j] / 64;
})
NEST(rows_of_product, FOR(i, 0, m) FOR(k, 0, n) FOR(j, 0, m) a[i][j] += b[i][k] * c[k][j] / 64;)
NEST(row_sums, FOR(i, 0, n) {
    double sum = i;
    FOR(j, 0, m) sum = sum / 2 + b[i][j];
    first[i] = sum;
})
NEST(two_sweeps, FOR(j, 0, n) {
    double last = 0, older = 1;
    FOR(i, 0, m) {
        a[i][j] = b[i][j] + last / 2 + older / 4;
        older = last, last = a[i][j];
    }
    for (int i = m - 1; i >= 0; i--) a[i][j] -= older;
})
NEST(variable_length, double(*v)[w < 0 ? WIDTH : w + WIDTH] = (void *)first; FOR(j, 0, n) FOR(i, 1, m) v[i][j] += v[i - 1][j];)
// The rows overlap if `w` is small.
NEST(flat, FOR(j, 0, n) FOR(i, 0, m) first[i * w + j] = first[i * w + j] / 2 + i;)
// Interchange and jamming would read each element before it is written.
NEST(skewed, FOR(j, 1, n) FOR(i, 1, m) a[i - 1][j] = a[i][j - 1] / 2 + a[i - 1][j];)
NEST(triangle, FOR(i, 0, n) FOR(j, i, n) FOR(k, 0, i) a[i][j] -= a[i][k] * a[k][j] / 4096;)
// The last iteration of the inner loop reads the element that it accumulates in.
NEST(inclusive_triangle, FOR(i, 0, n) FOR(j, 0, m) FOR(k, 0, j + 1) a[i][j] += a[i][k] / 16;)
NEST(long_columns, FOR(j, 0, 30 * n) {
    double sum = 0;
    FOR(i, 0, 2) sum += second[i * 600 + j];
    FOR(i, 0, m) sum += second[i * 40 + j];
    first[j] = sum;
})
NEST(column_total, unsigned total = 7; FOR(j, 0, 30 * n) FOR(i, 0, m) total += ((unsigned char *)second)[i * 40 + j];
     *first = total;)
NEST(norm, double norm = 1, before = 0; FOR(j, 0, n) {
    double sum = 0;
    FOR(i, 0, m) sum += b[i][j];
    first[j] = before, before = norm, norm = norm / 2 + sum;
} *third = norm;)
NEST(filter, FOR(i, 0, 3 * n) {
    double sum = 0;
    FOR(k, 0, m) sum += second[i + k] * third[k];
    first[i] = sum;
})
NEST(unsigned_neighbours, for (unsigned i = 1; i + 1 < (unsigned)n; i++) first[i] = second[i - 1] - second[i + 1];)
NEST(short_body, unsigned hash = 1; FOR(i, 0, n * m) hash = hash * 3 + ((unsigned char *)second)[i]; *first = hash;)

static void fill(void) {
    for (int i = 0; i < 4 * SIZE; i++) memory[i] = i * 37 % 11 / 8.0;
}

static void compare(Nest *nest, Nest *plain) {
    static const int sizes[][3] = {{0, 5, 21}, {3, 0, 1}, {4, 7, 0}, {9, 6, -3}, {16, 9, 15}, {19, 20, 19}};
    static const int seconds[] = {2 * SIZE, SIZE, SIZE + 1, SIZE - WIDTH, SIZE + 5 * WIDTH + 3};
    for (int size = 0; size < 6; size++)
        for (int place = 0; place < 5; place++) {
            int n = sizes[size][0], m = sizes[size][1], w = sizes[size][2];
            fill();
            plain(n, m, w, memory + SIZE, memory + seconds[place], memory + 3 * SIZE);
            __builtin_memcpy(expected, memory, sizeof memory);
            fill();
            nest(n, m, w, memory + SIZE, memory + seconds[place], memory + 3 * SIZE);
            CHECK(__builtin_memcmp(expected, memory, sizeof memory) == 0);
        }
}

int main(void) {
#define COMPARE(name) compare(name, plain_##name)
    COMPARE(product), COMPARE(rows_of_product), COMPARE(row_sums), COMPARE(two_sweeps), COMPARE(variable_length);
    COMPARE(flat), COMPARE(skewed), COMPARE(triangle), COMPARE(inclusive_triangle), COMPARE(long_columns);
    COMPARE(column_total), COMPARE(norm), COMPARE(filter), COMPARE(unsigned_neighbours), COMPARE(short_body);
}
