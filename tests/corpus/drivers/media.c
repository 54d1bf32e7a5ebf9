/* Plain loops over pixels, samples, text and matrices, which are fast only if they are vectorized. */
#include "sample.h"

enum { WIDTH = 317, HEIGHT = 64, PIXELS = WIDTH * HEIGHT, SAMPLES = 8191, ROUNDS = 3000 };
#define KERNEL __attribute__((noinline)) static

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

KERNEL void to_gray(uint8_t *gray, const uint8_t *rgb, int count) {
    for (int i = 0; i < count; i++) gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}

KERNEL void tint(uint8_t *rgb, const uint8_t *gray, const uint8_t *alpha, int count) {
    for (int i = 0; i < count; i++, rgb += 3) {
        int shade = gray[i], cover = alpha[i];
        rgb[0] = clamp(shade + (cover - 128) * 3 / 2, 0, 255);
        rgb[1] = (shade * cover + 127) / 255;
        rgb[2] = (shade + cover + 1) >> 1;
    }
}

KERNEL void find_edges(uint8_t *edges, const uint8_t *gray, int width, int height) {
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            const uint8_t *p = gray + y * width + x;
            int across = p[1 - width] + 2 * p[1] + p[1 + width] - p[-1 - width] - 2 * p[-1] - p[width - 1];
            int down = p[width - 1] + 2 * p[width] + p[width + 1] - p[-1 - width] - 2 * p[-width] - p[1 - width];
            edges[y * width + x] = clamp(abs(across) + abs(down), 0, 255);
        }
}

KERNEL void mirror(uint8_t *to, const uint8_t *from, unsigned width, unsigned height) {
    for (unsigned y = 0; y < height; y++)
        for (unsigned x = 0; x < width; x++) to[y * width + x] = from[y * width + width - 1 - x];
}

KERNEL unsigned difference(const uint8_t *a, const uint8_t *b, int count) {
    unsigned sum = 0;
    for (int i = 0; i < count; i++) sum += abs(a[i] - b[i]);
    return sum;
}

KERNEL void mix(int16_t *stereo, const int16_t *voice, int gain, int count) {
    for (int i = 0; i < count; i++) {
        int sample = voice[i] * gain >> 12;
        stereo[2 * i] = clamp(stereo[2 * i] / 2 + sample, -32768, 32767);
        stereo[2 * i + 1] = clamp(stereo[2 * i + 1] / 2 - sample, -32768, 32767);
    }
}

KERNEL void to_mono(float *mono, const int16_t *stereo, int count) {
    for (int i = 0; i < count; i++) mono[i] = (stereo[2 * i] - stereo[2 * i + 1]) / 65536.0f;
}

KERNEL void filter(float *to, const float *from, const float *taps, int count) {
    for (int i = 0; i + 8 <= count; i++) {
        float sum = 0;
        for (int k = 0; k < 8; k++) sum += from[i + k] * taps[k];
        to[i] = sum;
    }
}

KERNEL int loudest(const float *samples, int count) {
    int at = 0;
    float peak = 0;
    for (int i = 0; i < count; i++)
        if (samples[i] > peak) peak = samples[i], at = i;
    return at;
}

KERNEL int64_t energy(const int16_t *samples, int count) {
    int64_t sum = 0;
    for (int i = 0; i < count; i++) sum += samples[i] * samples[i];
    return sum;
}

KERNEL size_t shout(uint8_t *to, const uint8_t *text, size_t size) {
    size_t spaces = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t letter = text[i];
        to[i] = letter >= 'a' && letter <= 'z' ? letter - 32 : letter;
        spaces += letter == ' ';
    }
    return spaces;
}

KERNEL void multiply(int *product, const int16_t *rows, const int16_t *columns, int size) {
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++) {
            int sum = 0;
            for (int k = 0; k < size; k++) sum += rows[i * size + k] * columns[j * size + k];
            product[i * size + j] = sum;
        }
}

int main(void) {
    static uint8_t rgb[3 * PIXELS], gray[PIXELS], edges[PIXELS], flipped[PIXELS], loud[PIXELS];
    static int16_t voice[SAMPLES], stereo[2 * SAMPLES];
    static float mono[SAMPLES], soft[SAMPLES], taps[8] = {0.02f, 0.08f, 0.17f, 0.23f, 0.23f, 0.17f, 0.08f, 0.02f};
    static int product[48 * 48];
    const uint8_t *text = sample_text(PIXELS);
    for (int i = 0; i < 3 * PIXELS; i++) rgb[i] = sample_next();
    for (int i = 0; i < SAMPLES; i++) voice[i] = (int)(sample_next() % 8192) - 4096;
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int width = WIDTH - round % 2, pixels = width * HEIGHT, samples = SAMPLES - round % 3;
        to_gray(gray, rgb, pixels);
        find_edges(edges, gray, width, HEIGHT);
        mirror(flipped, edges, width, HEIGHT);
        tint(rgb, flipped, text, pixels);
        mix(stereo, voice, 8 * round, samples);
        to_mono(mono, stereo, samples);
        filter(soft, mono, taps, samples);
        multiply(product, voice, voice + round, 48 - round % 2);
        total += difference(gray, flipped, pixels) + loudest(soft, samples) + shout(loud, text, pixels);
        total += energy(stereo, 2 * samples) + product[round % (sizeof product / sizeof *product)];
    }
    printf("%08x %08x %08x\n", checksum(rgb, sizeof rgb), checksum(soft, sizeof soft), checksum(loud, sizeof loud));
    printf("%llu\n", (unsigned long long)total);
}
