// targets: linux aarch64 riscv64
// levels: -O0 -O2
// flags: -static
/* A static program's backtrace finds each caller, even from a signal handler. */
#include "check.h"
#include <execinfo.h>
#include <signal.h>

static void *expected[2];
static volatile int found;

static void look(int signal) {
    void *addresses[32];
    int count = backtrace(addresses, 32);
    for (int index = 0; index + 1 < count; index++)
        found += addresses[index] == expected[0] && addresses[index + 1] == expected[1];
}

__attribute__((noipa)) static int inner(int size) {
    volatile char room[size];
    expected[0] = __builtin_return_address(0);
    look(0);
    raise(SIGUSR1);
    return room[0] = 1;
}

__attribute__((noipa)) static int outer(void) {
    expected[1] = __builtin_return_address(0);
    return inner(100) + 1;
}

int main(void) {
    signal(SIGUSR1, look);
    CHECK(outer() == 2 && found == 2);
}
