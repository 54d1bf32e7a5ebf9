/* Calls that do not return once. */
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf place;
static volatile int sink;

__attribute__((destructor)) static void last(void) {
    sink++; // runs 1
}

static void on_exit_of_program(void) {
    sink++; // runs 1
}

static void step(int round) {
    if (round == 9)
        exit(0); // runs 1
    if (round % 3 == 0)
        longjmp(place, 1); // runs 3
    sink++; // runs 6
}

int main(void) {
    atexit(on_exit_of_program);
    for (volatile int round = 0;; round++) {
        if (setjmp(place)) {
            sink++; // runs 3
            continue;
        }
        step(round); // runs 10
        sink++; // runs 6
    }
}
