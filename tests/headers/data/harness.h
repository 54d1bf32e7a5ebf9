/* Calls each intrinsic on seeded inputs, and prints a hash of its results and of the memory that it may write. */

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <x86intrin.h>

enum { ROUNDS = 60, MOST_ARGUMENTS = 64 };

/* An argument of each kind. */
static struct { _Alignas(64) unsigned char integer[64], single[64], twice[64], ordered_single[64], ordered_twice[64], index[64]; }
    inputs[MOST_ARGUMENTS];
static _Alignas(64) unsigned char memory[512], result[64];
static unsigned long long state, hash;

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

static void prepare(int arguments) {
    for (int i = 0; i < arguments; i++) {
        fill_integers(inputs[i].integer, 64);
        fill_reals(inputs[i].single, inputs[i].twice, 1);
        fill_reals(inputs[i].ordered_single, inputs[i].ordered_twice, 0);
        for (int j = 0; j < 64; j++) inputs[i].index[j] = j % 8 ? 0 : next() % 32;
    }
    fill_integers(memory, sizeof memory);
    memset(result, 0, sizeof result);
}

/* Which NaN an operation gives is not defined. */
static void forget_nan_payloads(int lane_bytes) {
    for (int i = 0; lane_bytes && i < 64; i += lane_bytes) {
        float single;
        double twice = 0;
        memcpy(&single, result + i, 4);
        if (lane_bytes == 8) memcpy(&twice, result + i, 8);
        if (lane_bytes == 4 ? single != single : twice != twice) memset(result + i, 0xff, lane_bytes);
    }
}

static void absorb(const unsigned char *bytes, int count) {
    for (int i = 0; i < count; i++) hash = (hash ^ bytes[i]) * 1099511628211ULL;
}

static sigjmp_buf recovery;

static void on_missing_instruction(int number) { siglongjmp(recovery, number); }

static void run(const char *name, void (*call)(void), int arguments, int float_lane_bytes) {
    signal(SIGILL, on_missing_instruction);
    if (sigsetjmp(recovery, 1)) {
        printf("%s unsupported\n", name);
        return;
    }
    state = hash = 1;
    for (int round = 0; round < ROUNDS; round++) {
        prepare(arguments);
        call();
        __asm__ volatile("emms");
        forget_nan_payloads(float_lane_bytes);
        absorb(result, sizeof result);
        absorb(memory, sizeof memory);
    }
    printf("%s %llx\n", name, hash);
}

#define ALL_FEATURES __attribute__((target("avx512vl,avx512dq,avx512cd,avx512vbmi,avx512vbmi2,avx512ifma,avx512vnni," \
    "avx512bitalg,avx512vpopcntdq,avxvnni,fma,f16c,bmi,bmi2,lzcnt,adx,aes,vaes,pclmul,vpclmulqdq,sha,gfni,prfchw," \
    "clwb,clflushopt")))
#define INPUT(T, number, kind) (*(T *)inputs[number].kind)
