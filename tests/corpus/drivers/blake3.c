/* Hashes long messages, which go eight chunks at a time, and short ones, which go a block at a time. */
#include "sample.h"
#include <blake3.h>

static void chain(const unsigned char *text, size_t size, int count) {
    uint8_t key[BLAKE3_KEY_LEN] = { 0 };
    while (count--) {
        blake3_hasher state;
        blake3_hasher_init_keyed(&state, key);
        blake3_hasher_update(&state, text, size);
        blake3_hasher_finalize(&state, key, sizeof key);
    }
    printf("%u bytes %08x\n", (unsigned)size, checksum(key, sizeof key));
}

int main(void) {
    unsigned char *text = sample_text(300000);
    chain(text, 300000, 2000);
    chain(text, 900, 150000);
}
