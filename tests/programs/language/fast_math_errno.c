// -fmath-errno takes back that one part of -ffast-math.
// flags: -ffast-math -fmath-errno -lm
// targets: linux aarch64 riscv64
#include "check.h"
#include <errno.h>
#include <math.h>

#define REPORTS_DOMAIN(work) do { errno = 0; work; CHECK(errno == EDOM); } while (0)

static volatile double negative = -1, root;

int main(void) {
    REPORTS_DOMAIN(root = sqrt(negative));
    REPORTS_DOMAIN(root = sqrtf(negative));
    REPORTS_DOMAIN(root = log(negative));
}
