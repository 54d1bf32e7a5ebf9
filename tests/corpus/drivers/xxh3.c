/* Hashes with both widths of XXH3, at once and as a stream. */
#include "sample.h"
#include <xxhash.h>

enum { SIZE = 100000, PIECE = 5000, ROUNDS = 30000 };

int main(void) {
    unsigned char *text = sample_text(SIZE);
    XXH3_state_t *stream = XXH3_createState();
    XXH128_hash_t wide = { 0, 0 };
    for (int round = 0; round < ROUNDS; round++) {
        XXH3_64bits_reset_withSeed(stream, wide.low64 ^ wide.high64);
        for (int at = 0; at < SIZE; at += PIECE) XXH3_64bits_update(stream, text + at, PIECE);
        wide = XXH3_128bits_withSeed(text + round % 64, SIZE - 64, XXH3_64bits_digest(stream));
    }
    XXH3_freeState(stream);
    printf("%08x\n", checksum(&wide, sizeof wide));
}
