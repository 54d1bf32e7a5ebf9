/* Compresses and restores text, and runs the two checksums, which are vector code throughout. */
#include "sample.h"
#include <libdeflate.h>

enum { SIZE = 1 << 20 };

int main(void) {
    unsigned char *text = sample_text(SIZE), *packed = malloc(2 * SIZE), *restored = malloc(SIZE);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    for (int level = 1; level <= 9; level += 2) {
        struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
        size_t size = libdeflate_gzip_compress(compressor, text, SIZE, packed, 2 * SIZE);
        for (int i = 0; i < 10; i++)
            REQUIRE(libdeflate_gzip_decompress(decompressor, packed, size, restored, SIZE, NULL) == LIBDEFLATE_SUCCESS);
        REQUIRE(memcmp(text, restored, SIZE) == 0);
        printf("level %d %08x\n", level, checksum(packed, size));
        libdeflate_free_compressor(compressor);
    }
    uint32_t adler = 1, crc = 0;
    for (int i = 0; i < 20000; i++) {
        adler = libdeflate_adler32(adler, text + i % 64, SIZE / 8);
        crc = libdeflate_crc32(crc, text + i % 64, SIZE / 8);
    }
    printf("%08x %08x\n", (unsigned)adler, (unsigned)crc);
}
