// flags: -fopenmp -Wall -Wextra
// targets: linux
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
    CHECK(result == 610 && chain[0] == 0x155555 && chain[1] == 10);
}
