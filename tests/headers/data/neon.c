/* Calls each intrinsic on seeded inputs, and prints a hash of its results and of the memory that it may write. */

#include "neon.h"
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 64 };

const struct input *inputs;
_Alignas(16) unsigned char memory[CALLS][MEMORY_BYTES], results[CALLS][64];

static struct { struct input inputs[INPUTS]; unsigned char memory[CALLS][MEMORY_BYTES]; } rounds[ROUNDS];
static unsigned long state = 1;

static unsigned long next(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

/* Any bytes, indices of tables, counts of shifts, or lanes at the edges of their ranges. */
static void fill_integers(unsigned char *bytes, int count) {
    int style = next() % 5, size = 1 << next() % 4;
    unsigned long sign = 1ul << (8 * size - 1), edges[] = { 0, 1, -1, sign, sign - 1 };
    for (int i = 0; i < count; i += size) {
        unsigned long lane = next() << 32 ^ next();
        if (style == 1) lane &= next() % 2 ? 0x3f3f3f3f3f3f3f3f : 0x4f0f1f0f070f1f0f;
        if (style == 2) lane = next() % (20 * size) - 10 * size;
        if (style == 3) lane = edges[next() % 5];
        memcpy(bytes + i, &lane, size);
    }
}

static double real(void) {
    static const double special[] = { 0.0, -0.0, 1, 2.5, -3.5, 6e4, 3e9, -1e19, 1e-40, __builtin_inf(), __builtin_nan("") };
    return next() % 3 ? (long)(next() % 200001 - 100000) / 700.0 : special[next() % 11];
}

static void fill_reals(struct input *input) {
    for (int i = 0; i < 32; i++) {
        _Float16 half = real();
        float single = real(), brain = real();
        double twice = real();
        memcpy(input->half + 2 * i, &half, 2);
        memcpy(input->brain + 2 * i, (char *)&brain + 2, 2);
        memcpy(input->single + 4 * (i / 2), &single, 4);
        memcpy(input->twice + 8 * (i / 4), &twice, 8);
    }
}

__attribute__((constructor)) static void prepare(void) {
    for (int round = 0; round < ROUNDS; round++) {
        for (struct input *input = rounds[round].inputs; input < rounds[round].inputs + INPUTS; input++) {
            fill_integers(input->integer, 64);
            fill_reals(input);
        }
        fill_integers((unsigned char *)rounds[round].memory, sizeof memory);
    }
}

/* Which NaN an operation gives depends on the order of its operands, which a compiler may choose. */
static void forget_nan_payloads(int bits) {
    unsigned long infinity = bits == 16 ? 0x7c00 : bits == 32 ? 0x7f800000 : 0x7ff0000000000000;
    for (unsigned char *lane = results[0]; lane < results[0] + sizeof results; lane += bits / 8) {
        unsigned long value = bits == 16 ? *(unsigned short *)lane : bits == 32 ? *(unsigned *)lane : *(unsigned long *)lane;
        if ((value & ~(1ul << (bits - 1))) > infinity) memset(lane, 0xff, bits / 8);
    }
}

static unsigned long absorb(unsigned long hash, const void *words, int bytes) {
    for (int i = 0; i < bytes / 8; i++) {
        hash = (hash ^ ((const unsigned long *)words)[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

void run(const char *name, void (*call)(void), int float_bits) {
    unsigned long hash = 1;
    memset(results, 0, sizeof results);
    for (int round = 0; round < ROUNDS; round++) {
        inputs = rounds[round].inputs;
        memcpy(memory, rounds[round].memory, sizeof memory);
        call();
        if (float_bits) forget_nan_payloads(float_bits);
        hash = absorb(absorb(hash, results, sizeof results), memory, sizeof memory);
    }
    printf("%s %lx\n", name, hash);
}
