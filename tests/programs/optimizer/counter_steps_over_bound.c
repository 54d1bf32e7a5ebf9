// A loop whose counter steps over its bound never ends, even once it is unrolled or vectorized.
// targets: linux aarch64
// levels: -O2 -O3
#include "check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf interrupted;
static volatile unsigned result, most = -1;
static unsigned grid[4][64];

static void leave(int signal) { siglongjmp(interrupted, signal); }

static unsigned in_part(unsigned limit)
{
    unsigned i = 0, mixed = 1;
    while (1) {
        if (i >= limit)
            return mixed;
        mixed = mixed * 3 + 1, i += 1 << 20;
    }
}

static unsigned in_vectors(unsigned limit)
{
    unsigned total = 0;
    for (unsigned i = limit - 1000; i <= limit; i++)
        total += i * i;
    return total;
}

static unsigned in_a_nest(unsigned limit)
{
    unsigned total = 0;
    for (unsigned i = limit - 1000; i <= limit; i++)
        for (int j = 0; j < 64; j++)
            total += grid[1][j] ^ i;
    return total;
}

static int never_ends(unsigned (*volatile loop)(unsigned))
{
    if (sigsetjmp(interrupted, 1))
        return 1;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 30000 }, NULL);
    result = loop(most);
    return 0;
}

int main(void)
{
    grid[1][most % 64] = 1;
    signal(SIGVTALRM, leave);
    CHECK(never_ends(in_part));
    CHECK(never_ends(in_vectors));
    CHECK(never_ends(in_a_nest));
}
