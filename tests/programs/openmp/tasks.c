// flags: -fopenmp -Wall -Wextra
// targets: linux aarch64 riscv64
#include "../check.h"
#include <omp.h>

static int fibonacci(int n) {
    if (n < 2) return n;
    int a, b;
#pragma omp task shared(a) final(n < 8) untied
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5) priority(1)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

/* The task outlives the function, and with it the length in the type of `rows`. */
OPAQUE static void set_later(int n, int (*rows)[n], int *gate) {
#pragma omp task default(shared) firstprivate(rows) depend(in : gate[0])
    rows[1][0] = sizeof *rows;
}

static void loops(int n, int may_defer) {
    int cells[40] = {0}, i, j, last = -1, fresh = 5, scratch;
#pragma omp taskloop num_tasks(n) if (may_defer) shared(cells) private(scratch) lastprivate(i, last)
    for (i = 2 * n; i > 0; i -= 2) {
        scratch = fresh++;
        cells[i] = scratch, last = 10 * i;
    }
    CHECK(i == 0 && last == 20 && fresh == 5);
    for (i = 0; i < 40; i++) CHECK(cells[i] == (i && i <= 2 * n && i % 2 == 0 ? 5 : 0));
    int *visits = memset(cells, 0, sizeof cells);
#pragma omp taskloop simd collapse(2) grainsize(4) nogroup if (taskloop : may_defer)
    for (int row = 0; row < 3; row++) {
        for (j = 0; j < n; j++) visits[row * n + j]++;
    }
#pragma omp taskwait
    for (i = 0; i < 40; i++) CHECK(cells[i] == (i < 3 * n));
    CHECK(j == n);
#pragma omp taskloop
    for (i = n; i < 0; i++) CHECK(0);
}

static int global;

int main(void) {
    int result = 0, seen[50] = {0}, chain[2] = {1, 0};
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        result = fibonacci(15);
        /* A task keeps the values that the unshared variables had when it was made. */
        _Alignas(64) char text[3] = "";
#pragma omp taskgroup
        for (int i = 0; i < 50; i++) {
            text[1] = i, global = 2 * i;
#pragma omp task firstprivate(global)
            {
                CHECK((size_t)text % 64 == 0);
#pragma omp task
                seen[i] = text[1] + global, text[0] = 1;
            }
        }
        for (int i = 0; i < 50; i++) CHECK(seen[i] == 3 * i);
        CHECK(text[0] == 0);
        for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : chain[0 : 1])
            chain[0] = chain[0] * 2 + i % 2;
#pragma omp task depend(in : chain[0]) depend(inout : chain[1])
            chain[1] += chain[0] & 1;
        }
    }
    loops(7, 1);
    int grid[2][3] = {{0}}, gate = 0, other[2][1] = {{0}};
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        loops(9, 0), loops(11, 1);
#pragma omp task depend(out : gate)
        for (int is_open = 0; !is_open;) {
#pragma omp atomic acquire read
            is_open = gate;
        }
        set_later(3, grid, &gate), set_later(1, other, &gate);
#pragma omp atomic write
        gate = 1;
    }
    CHECK(grid[1][0] == 12 && other[1][0] == 4);
    omp_lock_t lock;
    omp_init_lock_with_hint(&lock, omp_lock_hint_contended);
    CHECK(omp_test_lock(&lock) && !omp_test_lock(&lock));
    CHECK(result == 610 && chain[0] == 0x155555 && chain[1] == 10);
}
