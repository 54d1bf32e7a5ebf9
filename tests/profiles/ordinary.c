/* One of each statement. GCC's counts for these lines are the reference. */
#include <stdio.h>
#include <stdlib.h>

struct point {
    int x, y;
};

static int twice(int x)
{
    return 2 * x;
}

static void nothing(void)
{
}

static int never_called(int x)
{
    return x + 1;
}

static void early(int x)
{
    if (x > 2)
        return;
    nothing();
}

static int choose(int x, int y)
{
    int result;
    int steps = 1;
    switch (x) {
    case 0:
    case 1:
        result = 1;
        break;
    case 2:
        result = 5;
    default:
        result = y > 3 ? twice(y) : 7;
        break;
    }
    if (x &&
        y > 2)
        return result;
    else
        steps++;
    while (1) {
        if (steps > 3)
            break;
        steps++;
        if (steps == 2)
            continue;
    }
    do {
        steps--;
    } while (steps > 0);
    if (y == 2)
        goto out;
    steps = twice(steps + 1) + twice(3);
out:
    return steps;
}

static const char *name(int code)
{
    switch (code) {
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    case 4: return "four";
    case 5: return "five";
    case 100: return "hundred";
    case 1000: return "thousand";
    }
    return "other";
}

static int is_inside(const struct point *point)
{
    return point->x > 1 && point->y < 8;
}

static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

int (*operation)(int) = twice;

int main(void)
{
    int total = 0;
    for (int i = 0; i < 6; i++) {
        struct point point = {i, 2 * i};
        total += choose(i, i) + operation(i) + *name(i) + is_inside(&point);
        early(i);
    }
    for (int i = 0;
         i < 3;
         i++)
        total++;
    for (int i = 0; i < 4; i++) for (int j = 0; j < i; j++) total += j;
    if (total == 1) {
        abort();
    }
    printf("%d %d\n",
           total, factorial(5));
    return 0;
}
