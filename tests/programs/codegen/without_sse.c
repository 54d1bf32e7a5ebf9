// targets: linux musl
/* Under "no-sse", a value stays in an xmm register between two asm statements, whatever code lies between them. */
#include <string.h>

struct block { long words[12]; };
struct block first = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}, second;
int sums[64];

#pragma GCC push_options
#pragma GCC target("no-sse")
#define EACH(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(14) step(15)
#define KEEP(n) __asm__ volatile("movq %0, %%xmm" #n : : "r"(kept + n) : "memory");
#define CHECK(n) __asm__ volatile("movq %%xmm" #n ", %0" : "=r"(found) : : "memory"); lost |= found != kept + n;

__attribute__((noinline)) static int loses(long kept, long *pair) {
    long found;
    int lost = 0;
    EACH(KEEP)
    memcpy(&second, &first, 48);
    memset(&first, 7, 32);
    pair[0] = pair[1] = 0;
    for (int i = 0; i < 64; i++) sums[i] += i;
    EACH(CHECK)
    return lost;
}
#pragma GCC pop_options

int main(void) {
    long pair[2] = {1, 1};
    int lost = loses(0x123456789, pair);
    return lost || second.words[5] != 6 || first.words[3] != 0x0707070707070707 || pair[1] || sums[63] != 63;
}
