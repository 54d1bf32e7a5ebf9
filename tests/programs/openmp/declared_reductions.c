// flags: -fopenmp -Wall -Wextra
// targets: linux aarch64 riscv64
#include "../check.h"

typedef struct { int value, index; } Best;
struct point { long x, y; };
/* A copy of one of these is no ring. */
struct ring { struct ring *self; int limit, count; };

static Best better(Best a, Best b) { return a.value > b.value ? a : b; }
static void start(struct ring *own, const struct ring *original) { *own = (struct ring){own, original->limit, 0}; }
static void join(struct ring *total, struct ring *part) {
    CHECK(total->self == total && part->self == part);
    total->count += part->count;
}

#pragma omp declare reduction(best : Best : omp_out = better(omp_out, omp_in)) initializer(omp_priv = {.value = -99})
#pragma omp declare reduction(+ : struct point : omp_out.x += omp_in.x, omp_out.y += omp_in.y)
#pragma omp declare reduction(join : struct ring : join(&omp_out, &omp_in)) initializer(start(&omp_priv, &omp_orig))
#pragma omp declare reduction(fold : int, double : omp_out *= omp_in) initializer(omp_priv = 1)

int main(void) {
    {
#pragma omp declare reduction(fold : int : omp_out += omp_in)
        int sum = 10;
#pragma omp parallel num_threads(3) reduction(fold : sum)
        sum += 2;
        CHECK(sum == 16);
    }
    /* The declaration's `better` is still the function. */
    Best better = {-50, -1};
    struct point points[2] = {{1, 2}, {3, 4}};
    struct ring ring = {&ring, 6, 100};
    int product = 3;
    double power = 0.5;
#pragma omp parallel for num_threads(3) reduction(best : better) reduction(+ : points) reduction(join : ring) \
    reduction(fold : product, power)
    for (int i = 0; i < 10; i++) {
        int value = -1 - (i - 7) * (i - 7);
        if (value > better.value) better = (Best){value, i};
        points[i % 2].x += i, points[i % 2].y++;
        ring.count += i < ring.limit;
        product *= 2, power *= 2;
    }
    CHECK(better.value == -1 && better.index == 7 && ring.count == 106 && product == 3072 && power == 512);
    CHECK(points[0].x == 21 && points[0].y == 7 && points[1].x == 28 && points[1].y == 9);
}
