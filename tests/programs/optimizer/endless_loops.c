// A loop that does not end is not deleted, nor is a call to it, and what follows it does not run.
// targets: linux
#include "check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#define APART __attribute__((noipa)) static

APART void stepping_over(unsigned n) {
    for (unsigned i = 0;;)
        if ((i += 2) == n)
            break;
}

APART void by_goto(unsigned n) {
    unsigned i = 0;
again:
    if (++i <= n)
        goto again;
}

APART void below_the_bound(unsigned n) {
    unsigned i = 0;
    while (1)
        if ((i += 4) >= n)
            return;
}

static unsigned inlined(unsigned n) {
    for (unsigned i = 0;;)
        if ((i += 2) == n)
            return i;
}
APART void by_inlining(unsigned n) { inlined(n); }

__attribute__((noinline)) static unsigned looks_const(unsigned n) { return inlined(n); }
APART void by_unused_call(unsigned n) { looks_const(n); }

int *volatile nowhere;
volatile int total;
APART void before_a_fault(unsigned n) {
    int *pointer = nowhere, sum = 0;
    for (unsigned round = 0; round < n; round++) {
        inlined(n + 2 * round);
        sum += *pointer;
    }
    total = sum;
}

static sigjmp_buf interrupted;
static void interrupt(int number) { siglongjmp(interrupted, 1); }

static int hangs(void (*function)(unsigned), unsigned argument) {
    if (sigsetjmp(interrupted, 1))
        return 1;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, 0);
    function(argument);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ 0 }, 0);
    return 0;
}

int main(void) {
    signal(SIGVTALRM, interrupt);
    CHECK(hangs(stepping_over, 7) && !hangs(stepping_over, 8));
    CHECK(hangs(by_goto, -1) && !hangs(by_goto, 9));
    CHECK(hangs(below_the_bound, -1) && !hangs(below_the_bound, 9));
    CHECK(hangs(by_inlining, 7));
    CHECK(hangs(by_unused_call, 7));
    CHECK(hangs(before_a_fault, 7));
}
