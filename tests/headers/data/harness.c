/* Calls each intrinsic on seeded inputs, and prints a hash of its results and of the memory that it may write. */

#include "harness.h"
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 48 };

const struct input *inputs;
_Alignas(64) unsigned char memory[MEMORY_BYTES], result[64];

static struct { struct input inputs[INPUTS]; unsigned char memory[MEMORY_BYTES]; } rounds[ROUNDS];
static unsigned long long state = 1;

static unsigned long long next(void) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state ^ state >> 29;
}

/* Any bytes, bytes at the edges of ranges, or small numbers in lanes of 16 to 64 bits. */
static void fill_integers(unsigned char *bytes, int count) {
    static const unsigned char edges[] = { 0, 0, 1, 0x7f, 0x80, 0xff, 0xff, 0 };
    int style = next() % 7;
    for (int i = 0; i < count; i++) {
        int is_low = i % (style == 4 ? 2 : style == 5 ? 4 : 8) == 0;
        bytes[i] = style < 2 ? next() : style < 4 ? edges[next() % 8] : is_low ? next() % 70 : 0;
    }
}

static double real(int may_be_nan) {
    static const double special[] = { 0.0, -0.0, 1, 2.5, -3.5, 3e9, -1e19, __builtin_inf(), __builtin_nan("") };
    return next() % 3 ? (long long)(next() % 2000001 - 1000000) / 700.0 : special[next() % (may_be_nan ? 9 : 8)];
}

static void fill_reals(unsigned char *singles, unsigned char *doubles, int may_be_nan) {
    for (int i = 0; i < 16; i++) {
        float single = real(may_be_nan);
        double twice = real(may_be_nan);
        memcpy(singles + 4 * i, &single, 4);
        memcpy(doubles + 8 * (i / 2), &twice, 8);
    }
}

static void fill_indices(unsigned char *bytes, int lane_bytes) {
    for (int i = 0; i < 64; i += lane_bytes) {
        long long index = (long long)(next() % 48) - 24;
        memcpy(bytes + i, &index, lane_bytes);
    }
}

__attribute__((constructor)) static void prepare(void) {
    for (int round = 0; round < ROUNDS; round++) {
        struct input *all = rounds[round].inputs;
        for (struct input *input = all; input < all + INPUTS; input++) {
            fill_integers(input->integer, 64);
            fill_reals(input->single, input->twice, 1);
            fill_reals(input->ordered_single, input->ordered_twice, 0);
            fill_indices(input->index32, 4);
            fill_indices(input->index64, 8);
        }
        fill_integers(rounds[round].memory, MEMORY_BYTES);
    }
}

/* Which NaN an operation gives is not defined. */
static void forget_nan_payloads(int lane_bytes) {
    float *singles = (float *)result;
    double *doubles = (double *)result;
    for (int i = 0; lane_bytes == 4 && i < 16; i++)
        if (singles[i] != singles[i]) memset(&singles[i], 0xff, 4);
    for (int i = 0; lane_bytes == 8 && i < 8; i++)
        if (doubles[i] != doubles[i]) memset(&doubles[i], 0xff, 8);
}

static unsigned long long absorb(unsigned long long hash, const unsigned char *bytes, int count) {
    for (int i = 0; i < count; i += 8) {
        hash = (hash ^ *(const unsigned long long *)(bytes + i)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

void run(const char *name, void (*call)(void), int float_lane_bytes, int uses_memory) {
    unsigned long long hash = 1;
    memset(result, 0, sizeof result);
    for (int round = 0; round < ROUNDS; round++) {
        inputs = rounds[round].inputs;
        if (uses_memory) memcpy(memory, rounds[round].memory, MEMORY_BYTES);
        call();
        __asm__ volatile("emms");
        forget_nan_payloads(float_lane_bytes);
        hash = absorb(hash, result, sizeof result);
        if (uses_memory) hash = absorb(hash, memory, MEMORY_BYTES);
    }
    printf("%s %llx\n", name, hash);
    fflush(stdout);
}
