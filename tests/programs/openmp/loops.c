// flags: -fopenmp -Wall -Wextra
// targets: linux aarch64 riscv64
#include "../check.h"
#include <limits.h>
#include <omp.h>

#define THREADS 3
#define OMP(...) _Pragma(#__VA_ARGS__)

static int visits[200];

/* The loop visits the same values with the directive as without it. */
#define SAME_VISITS(clauses, index, ...) do { \
        memset(visits, 0, sizeof visits); \
        OMP(omp parallel for num_threads(THREADS) clauses) \
        for (__VA_ARGS__) visits[index] += 1; \
        for (__VA_ARGS__) visits[index] -= 1; \
        for (int at = 0; at < 200; at++) CHECK(visits[at] == 0); \
    } while (0)

OPAQUE static void forms(int n, int step) {
    long wide[100];
    int outer;
    SAME_VISITS(, i, int i = 0; i < n; i++);
    SAME_VISITS(schedule(static, 3), outer, outer = 1; outer <= n; outer += step);
    SAME_VISITS(schedule(dynamic), i + 50, int i = n - 50; i > -50; i -= step);
    SAME_VISITS(schedule(monotonic : guided, step), i, unsigned i = n; i > 0; --i);
    SAME_VISITS(schedule(runtime), i, short i = n; 0 <= i; i = i - step);
    SAME_VISITS(schedule(auto), i, unsigned char i = 0; n > i; i = step + i);
    SAME_VISITS(, p - wide, long *p = wide; p < wide + n; p += 2);
    SAME_VISITS(, i, int i = n; i != 0; i--);
    SAME_VISITS(, i + 4, unsigned i = UINT_MAX - 3; i != (unsigned)n; i++);
    SAME_VISITS(, i + 1, unsigned i = UINT_MAX; i != (unsigned)n; i++);
    SAME_VISITS(, (i + 4) % 256, unsigned char i = n; i != 253; i--);
    SAME_VISITS(, p - wide, long *p = wide + n; p != wide; p--);
    SAME_VISITS(, i, int i = 0; i < n; i = i + step + 3 - 2);
    SAME_VISITS(private(outer), outer, int outer = 0; outer < n; outer++);
    SAME_VISITS(, INT_MAX - i, int i = INT_MAX - n; i < INT_MAX; i++);
    SAME_VISITS(, ULLONG_MAX - i, unsigned long long i = ULLONG_MAX; i > ULLONG_MAX - n; i--);
}

OPAQUE static void collapsed(int rows, int columns) {
    int grid[rows][columns], i, j;
    memset(grid, 0, sizeof grid);
#pragma omp parallel for collapse(2) lastprivate(i, j) schedule(dynamic, 2) num_threads(THREADS)
    for (i = rows - 1; i >= 0; i--) {
        for (j = 0; j < columns; j += 2) {
            if (j == 2) continue;
            grid[i][j] += 10 * i + j + sizeof grid[0];
        }
    }
    CHECK(i == -1 && j == (columns + 1) / 2 * 2);
    for (i = 0; i < rows; i++)
        for (j = 0; j < columns; j++) CHECK(grid[i][j] == (j % 2 || j == 2 ? 0 : 10 * i + j + 4 * columns));
}

static void orphan(int *order, int *next) {
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 20; i++) {
#pragma omp ordered
        order[(*next)++] = i;
    }
}

OPAQUE static void reductions(int n, long *counts) {
    int sum = 5, bits = 0xf00, least = 7, all = 1, any = 0, histogram[2][2] = {{100}};
    unsigned char mask = 0xff, greatest = 0;
    double product = 3, low = -1e300;
    _Complex double turn = 0;
#pragma omp parallel for reduction(+ : sum, histogram, turn, counts[1 : 2]) reduction(| : bits) reduction(& : mask) \
    reduction(min : least) reduction(max : greatest, low) reduction(* : product) reduction(&& : all) reduction(|| : any) \
    num_threads(THREADS)
    for (int i = 0; i < n; i++) {
        sum += i, bits |= i, mask &= ~(i & 5), product *= 2, turn += 1.0i, all = all && i < 9, any = any || i == 9;
        if (i + 8 < least) least = i + 8;
        if (i > greatest) greatest = i;
        if (-i - 2 > low) low = -i - 2;
        histogram[i & 1][i > 6]++, counts[1 + i % 2] += i;
    }
    CHECK(sum == 50 && bits == 0xf0f && mask == 0xfa && least == 7 && greatest == 9 && low == -2);
    CHECK(product == 3072 && turn == 10.0i && !all && any);
    CHECK(histogram[0][0] == 104 && histogram[0][1] == 1 && histogram[1][0] == 3 && histogram[1][1] == 2);
    CHECK(counts[0] == 1 && counts[1] == 22 && counts[2] == 28 && counts[3] == 4);
}

int main(void) {
    forms(0, 1), forms(1, 5), forms(97, 7);
    collapsed(5, 7);
    reductions(10, (long[]){1, 2, 3, 4});

    int order[20], next = 0;
#pragma omp parallel num_threads(THREADS)
    orphan(order, &next);
    for (int i = 0; i < 20; i++) CHECK(order[i] == i);

    int k = 4, i, both = 40, *cursor = order, total = 0;
#pragma omp parallel for simd linear(k : 3) linear(cursor) firstprivate(both) lastprivate(both) num_threads(THREADS)
    for (i = 0; i < 20; i++) {
        *cursor++ = k;
        k += 3;
        both += i == 19;
    }
    CHECK(i == 20 && k == 64 && both == 41 && cursor == order + 20 && order[19] == 61);
#pragma omp simd reduction(+ : total) private(k) safelen(8)
    for (i = 0; i < 5; i++) k = order[i], total += k;
    CHECK(i == 5 && k == 64 && total == 50);
}
