/* Accesses beyond an object whose size the optimizer knows. */
#include <stdlib.h>

struct large { long first, second, third; };
volatile int eight = 8;
volatile long sink;
int table[8], spare[8];

static int at(const int *numbers, int index) { return numbers[index]; }

int main(void) {
    char *heap = calloc(1, 4);
    long *word = calloc(1, 4);
    sink = *word;
    sink = heap[eight];
    struct large *large = calloc(1, 8);
    sink = large->first;
    sink = large->second;
    sink = table[eight];
    int *numbers = table;
    sink = numbers[eight];
    sink = numbers[eight - 1];
    sink = at(table, eight);
    int local[8] = {0};
    sink = local[eight];
    numbers = local + 4;
    sink = numbers[eight - 12];
    sink = numbers[eight - 4];
    free(word);
    free(heap);
    free(large);
}
