/* Faults that a program does not survive. The argument chooses one. */
#include <limits.h>
#include <stdlib.h>

struct pair { int first, second; };
volatile int zero, least = INT_MIN, minus_one = -1, sink;
void *volatile null;

int main(int count, char **arguments) {
    switch (atoi(arguments[1])) {
    case 0: sink = least / zero; break;
    case 1: sink = least % zero; break;
    case 2: sink = least / minus_one; break;
    case 3: sink = least % minus_one; break;
    case 4: sink = 10u / zero; break;
    case 5: sink = *(int *)null; break;
    case 6: *(char *)null = 1; break;
    case 7: sink = ((struct pair *)null)->second; break;
    case 8: __builtin_unreachable();
    case 9: sink /= zero; break;
    case 10: sink = ((int *)null)[zero]; break;
    }
}
