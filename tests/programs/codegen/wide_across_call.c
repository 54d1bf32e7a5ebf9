// targets: linux windows
// flags: -mavx
/* Windows' convention keeps only the low halves of ymm6 to ymm15, so a wide value is reloaded after a call. */
#include "../check.h"

typedef float Wide __attribute__((vector_size(32)));
Wide in = {1, 2, 3, 4, 5, 6, 7, 8}, out;

OPAQUE __attribute__((ms_abi)) void clear_upper_halves(void) { __asm__ volatile("vzeroupper" ::: "memory"); }

OPAQUE __attribute__((ms_abi)) void carry(void) {
    Wide value;
    __asm__ volatile("vmovups %1, %0" : "=x"(value) : "m"(in) : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5");
    clear_upper_halves();
    out = value;
}

int main(void) {
    carry();
    for (int i = 0; i < 8; i++) CHECK(out[i] == i + 1);
}
