// targets: linux windows
// flags: -mavx
/* Windows' convention keeps only the low halves of ymm6 to ymm15, so a wide value is reloaded after a call. */
#include "../check.h"

typedef float Wide __attribute__((vector_size(32)));
Wide in = {1, 2, 3, 4, 5, 6, 7, 8}, out;
volatile Wide others[6];

OPAQUE __attribute__((ms_abi)) void clear_upper_halves(void) { __asm__ volatile("vzeroupper" ::: "memory"); }

OPAQUE __attribute__((ms_abi)) void carry(void) {
    Wide a = others[0], b = others[1], c = others[2], d = others[3], e = others[4], f = others[5];
    Wide value = in + in;
    others[0] = a, others[1] = b, others[2] = c, others[3] = d, others[4] = e, others[5] = f;
    clear_upper_halves();
    out = value;
}

int main(void) {
    carry();
    for (int i = 0; i < 8; i++) CHECK(out[i] == 2 * (i + 1));
}
