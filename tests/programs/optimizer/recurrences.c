// Recurrences of minima and maxima, with the extreme values that stand for "no way there".
#include <limits.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { COUNT = 9 };

static const int edges[COUNT] = {INT_MIN, INT_MIN + 1, -7, -1, 0, 1, 7, INT_MAX - 1, INT_MAX};

// Each runs one round, though the compiler cannot know that, and is checked in a wider type unless its sum overflows.
#define RECURRENCE(name, CHOOSE, STEP)                                                          \
  __attribute__((noipa)) static int name(int best, const int *a, const int *b, int step, int count) { \
    for (int i = 0; i < count; i++) {                                                           \
      int first = a[i], second = b[i], near = CHOOSE(best, first), sum = near + (STEP);         \
      best = CHOOSE(sum, second);                                                               \
    }                                                                                           \
    return best;                                                                                \
  }                                                                                             \
  static int name##_is_wrong(int best, int a, int b, int step) {                                \
    long long sum = (long long)CHOOSE(best, a) + (STEP);                                        \
    return sum == (int)sum && name(best, &a, &b, step, 1) != CHOOSE(sum, b);                    \
  }

RECURRENCE(least_by_one, MIN, 1)
RECURRENCE(most_by_one, MAX, -1)
RECURRENCE(least_downward, MIN, -1)
RECURRENCE(least, MIN, step)
RECURRENCE(most, MAX, step)

int main(void) {
  int wrong = 0;
  for (int i = 0; i < COUNT * COUNT * COUNT * COUNT; i++) {
    int best = edges[i % COUNT], a = edges[i / COUNT % COUNT];
    int b = edges[i / COUNT / COUNT % COUNT], step = edges[i / COUNT / COUNT / COUNT];
    wrong |= least_by_one_is_wrong(best, a, b, step) | most_by_one_is_wrong(best, a, b, step);
    wrong |= least_downward_is_wrong(best, a, b, step) | least_is_wrong(best, a, b, step) | most_is_wrong(best, a, b, step);
  }
  return wrong;
}
