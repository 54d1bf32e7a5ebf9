/* Encodes and decodes a picture, with and without loss. */
#include "sample.h"
#include <src/webp/decode.h>
#include <src/webp/encode.h>

enum { SIDE = 512, STRIDE = 3 * SIDE };

/* Gradients with rings and a little noise. */
static uint8_t *picture(void) {
    uint8_t *pixels = malloc(SIDE * STRIDE);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < STRIDE; x++)
            pixels[y * STRIDE + x] = (x / 3 * (x % 3 + 1) + y) / 10 + (x * x / 9 + y * y) / 900 % 2 * 40 + sample_next() % 7;
    return pixels;
}

static void decode(uint8_t *file, size_t size, int count) {
    static uint8_t pixels[4 * SIDE * SIDE];
    REQUIRE(size > 0);
    while (count--) REQUIRE(WebPDecodeRGBAInto(file, size, pixels, sizeof pixels, 4 * SIDE));
    printf("%u bytes %08x\n", (unsigned)size, checksum(pixels, sizeof pixels));
    WebPFree(file);
}

int main(void) {
    uint8_t *pixels = picture(), *file;
    for (int quality = 30; quality <= 90; quality += 10) {
        size_t size = WebPEncodeRGB(pixels, SIDE, SIDE, STRIDE, quality, &file);
        decode(file, size, 10);
    }
    size_t size = WebPEncodeLosslessRGB(pixels, SIDE, SIDE / 2, STRIDE, &file);
    decode(file, size, 10);
}
