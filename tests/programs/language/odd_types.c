/* Types that no ABI document covers are passed as GCC passes them. */
// targets: linux windows
// levels: -O0 -O2
// with-gcc: odd_types.c
#include "check.h"
#include "support/odd_types.h"

int main(void) {
    Gapped gapped = swap((Gapped){.first = 1, .second = 2}, 10);
    CHECK(gapped.first == 12 && gapped.second == 1);
    CHECK(narrow((OneDouble){2.5}, 1)[0] == 3.5 && widen(2, (OneFloat){0.5})[0] == 2.5);
}
