#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef union {
    uint8_t u8[64];
    uint16_t u16[32];
    uint32_t u32[16];
    uint64_t u64[8];
    int8_t s8[64];
    int16_t s16[32];
    int32_t s32[16];
    int64_t s64[8];
    float f32[16];
    double f64[8];
} Vector;

typedef void Tested(Vector *result, Vector *a, Vector *b, Vector *c);

static Vector a, b, c, wanted, found;

static __int128 clamp(__int128 number, __int128 least, __int128 greatest) {
    return number < least ? least : number > greatest ? greatest : number;
}

/* models */

static const struct {
    Tested *tested;
    void (*model)(void);
    /* The size of the operands' lanes, if they are reals. */
    int real_bits;
    const char *text;
} cases[] = {
/* cases */
};

static uint64_t next(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 33;
}

/* Later rounds are rich in equal lanes, in small numbers and in the ends of each range. */
static void fill(Vector *vector, int real_bits, int round) {
    static const uint8_t edges[] = {0, 0, 0xff, 0xff, 0x80, 0x7f, 1, 0};
    for (int i = 0; i < 64; i++)
        vector->u8[i] = round == 0 ? next() : round == 1 ? edges[next() % 8] : i % (1 << (round - 2)) ? 0 : next() % 70;
    for (int i = 0; real_bits && i < 512 / real_bits; i++) {
        double real = round % 2 ? (int)(next() % 4) * 2 - 3 : ((int)(next() % 2000) - 1000.5) / 8;
        if (real_bits == 32)
            vector->f32[i] = real;
        else
            vector->f64[i] = real;
    }
}

int main(void) {
    enum { ROUNDS = 6 };
    /* For integers, floats and doubles. */
    static Vector operands[3][ROUNDS][3];
    for (int kind = 0; kind < 3; kind++)
        for (int i = 0; i < ROUNDS * 3; i++)
            fill(&operands[kind][i / 3][i % 3], 32 * kind, i / 3);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        for (int round = 0; round < ROUNDS; round++) {
            Vector *given = operands[cases[index].real_bits / 32][round];
            a = given[0], b = given[1], c = given[2];
            memset(&wanted, 0x5a, sizeof wanted);
            found = wanted;
            cases[index].model();
            cases[index].tested(&found, &a, &b, &c);
            if (memcmp(&wanted, &found, sizeof wanted)) {
                printf("%zu %s\n", index, cases[index].text);
                break;
            }
        }
    }
    puts("done");
    return 0;
}
