/* Carried minima and maxima of sums, where the sum that loses would overflow. */
#include "check.h"
#include <limits.h>

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define RECURRENCE(name, CHOOSE) \
    __attribute__((noipa)) int name(int best, const int *others, const int *rivals, int cost, int count) { \
        for (int i = 0; i < count; i++) { \
            int other = others[i], rival = rivals[i], sum = CHOOSE(best, other) + cost; \
            best = CHOOSE(sum, rival); \
        } \
        return best; \
    }

RECURRENCE(least, SMALLER)
RECURRENCE(most, LARGER)

int main(void) {
    CHECK(least(5, (int[]){ INT_MAX, 3, INT_MAX }, (int[]){ 9, 9, 9 }, 2, 3) == 7);
    CHECK(least(INT_MAX, (int[]){ 4, 9 }, (int[]){ INT_MAX, INT_MIN }, 1, 1) == 5);
    CHECK(least(INT_MAX, (int[]){ 4, 9 }, (int[]){ INT_MAX, INT_MIN }, 1, 2) == INT_MIN);
    CHECK(most(INT_MIN, (int[]){ -4, INT_MIN }, (int[]){ -9, -9 }, -2, 2) == -8);
    CHECK(most(1, (int[]){ 0, 0 }, (int[]){ 0, INT_MAX }, -1, 2) == INT_MAX);
}
