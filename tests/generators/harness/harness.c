/* Runs each test of a generated program on edge values, and compares a hash of its results with the expected one.
   GCC builds this file, so that no fault of the compiler under test can hide a failure.

   usage: program [HOW_MANY_TESTS_TO_SKIP] */
#define _GNU_SOURCE
#define __USE_MINGW_ANSI_STDIO 0
#include "harness.h"
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define APART __attribute__((noipa))
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { ROUNDS = 192, ROUNDS_WITH_ARRAYS = 48 };

_Alignas(64) u8 array8[LENGTH];
_Alignas(64) u16 array16[LENGTH];
_Alignas(64) u32 array32[LENGTH];
_Alignas(64) u64 array64[LENGTH];
_Alignas(64) float floats[LENGTH];
_Alignas(64) double doubles[LENGTH];

static u64 hash, raised, random_state;
static int round_number, lost_a_register;
static jmp_buf end_of_run;

void observe(u64 value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1;
    hash ^= hash >> 29;
}

void observe_double(double value) {
    u64 bits = 1;
    if (value == value) memcpy(&bits, &value, sizeof bits);
    observe(bits);
}

void observe_bytes(const void *start, u64 size) {
    const u8 *next = start;
    for (u64 word; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        observe(word);
    }
    while (size--) observe(*next++);
}

u64 opaque(u64 value) { return value; }
void *opaque_pointer(void *pointer) { return pointer; }

void leave_if(u64 code) {
    observe(code);
    if (code) longjmp(end_of_run, 1);
}

/* Tests declare these two themselves, under names of their own. */
u64 leave_if_odd(u64 value) {
    leave_if(value & 1);
    return 3 * value;
}

u64 observe_if_odd(u64 value) {
    if (value & 1) observe(value);
    return 3 * value;
}

int is_near(const void *one, const void *other) { return llabs((i64)one - (i64)other) < 1 << 21; }

double real_input(u64 input) {
    static const double edges[] = {
        0, 0.5, 1, 1.5, 2.5, 0.1, 1e10, 255, 65504, 0x1p24, 0x1p31, 0x1p31 - 0.5, 0x1p32, 0x1p53, 0x1p63, 0x1p64,
        0x1p127, 0x1p-24, 0x1p-126, 0x1p-149, 0x1p-1022, 0x1p-1074, 0x1.fffffep127, 0x1.fffffffffffffp1023,
        0x1.fffffffffffffp-2, 0x1.000001p0, 0x1.fffffffffffffp62, __builtin_inf(), __builtin_nan(""),
    };
    u64 mixed = input * 0x9e3779b97f4a7c15 >> 32;
    if (mixed % 4 == 1) return (i64)input;
    if (mixed % 4 == 2) return (i16)input / 8.0;
    if (mixed % 8 == 3) return (i32)mixed / 1e7;
    double edge = edges[mixed / 16 % COUNT(edges)];
    return mixed & 8 ? -edge : edge;
}

enum { POOL_LENGTH = 2800 };
static _Alignas(64) u8 pools[3][8 * POOL_LENGTH];

void *fill_pool(int pool, int size, int is_real, u64 seed) {
    u64 manner = seed >> 40, state = seed + pool, sign = 1ull << (8 * size - 1);
    for (int i = 0; i < POOL_LENGTH; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        u64 bits = state >> 32 | state << 32, edges[] = { 0, 1, -1, sign, sign - 1, 255, 256, -128 };
        if (manner % 4 == 1) bits = edges[bits % COUNT(edges)];
        if (manner % 4 == 2) bits = bits % 64 ? 7 : (i8)(bits >> 8);
        double wide = manner % 8 == 3 ? real_input(bits) : (i16)bits == 1 ? -0.0 : (i16)bits / 7.0;
        float narrow = wide;
        memcpy(pools[pool] + i * size, !is_real ? (void *)&bits : size == 4 ? (void *)&narrow : &wide, size);
    }
    return pools[pool];
}

void observe_pool(int pool, int size, int is_real) {
    if (!is_real) return observe_bytes(pools[pool], size * POOL_LENGTH);
    for (int i = 0; i < POOL_LENGTH; i++) observe_double(size == 4 ? ((float *)pools[pool])[i] : ((double *)pools[pool])[i]);
}

#ifdef _WIN32
int runs_for_ever(u64 (*run)(const u64 *), const u64 *in) { return 1; }
#else
static sigjmp_buf interruption;
static void interrupt(int number) { siglongjmp(interruption, 1); }

int runs_for_ever(u64 (*run)(const u64 *), const u64 *in) {
    /* Waiting is costly, so a few rounds stand for all. */
    if (round_number >= 3) return 1;
    if (sigsetjmp(interruption, 1)) return 1;
    signal(SIGALRM, interrupt);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 2000 }, 0);
    run(in);
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, 0);
    return 0;
}
#endif

static volatile char *stack_top, *stack_bottom;
static char saved_stack[1 << 18];

APART void save_stack(void) {
    stack_bottom = __builtin_frame_address(0);
    for (long i = 0; i < stack_top - stack_bottom; i++) saved_stack[i] = stack_bottom[i];
}

APART void restore_stack(void (*jump)(void)) {
    volatile char room[1024];
    room[0] = 0;
    if ((u64)room + 2 * sizeof room > (u64)stack_bottom) restore_stack(jump);
    for (long i = 0; i < stack_top - stack_bottom; i++) stack_bottom[i] = saved_stack[i];
    jump();
    room[1] = room[0];
}

static u64 random_word(void) {
    u64 word = random_state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static u64 edge_value(const struct test *test) {
    static const int powers[] = { 7, 8, 15, 16, 31, 32, 63, 0 };
    u64 kind = random_word() % 10, word = random_word();
    int step = (int[]){ 0, 0, 1, -1 }[word >> 62];
    if (kind < 4 && test->constant_count) return test->constants[word % test->constant_count] + step;
    if (kind < 6) return word % 24 - 4;
    if (kind == 6) return (1ull << powers[word % COUNT(powers)]) + step;
    if (kind == 7) return -(1ull << word % 64) + step;
    return kind == 8 ? word >> word % 64 : word;
}

/* Each round takes its arrays from another place in a pool, since making them afresh would take most of the time. */
static void fill_arrays(const struct test *test) {
    static u64 words[2 * LENGTH];
    static double reals[2 * LENGTH];
    for (int i = 0; round_number == 0 && i < 2 * LENGTH; i++) {
        words[i] = i % 3 ? edge_value(test) : random_word();
        reals[i] = i % 128 < 32 ? real_input(words[i]) : (i16)random_word() / 64.0;
    }
    int first = random_word() % LENGTH;
    for (int i = 0; i < LENGTH; i++) {
        array8[i] = array16[LENGTH - 1 - i] = array32[i] = array64[LENGTH - 1 - i] = words[first + i];
        floats[i] = doubles[LENGTH - 1 - i] = reals[first + i];
    }
}

static void observe_arrays(void) {
    observe_bytes(array8, sizeof array8);
    observe_bytes(array16, sizeof array16);
    observe_bytes(array32, sizeof array32);
    observe_bytes(array64, sizeof array64);
    for (int i = 0; i < LENGTH; i++) observe_double(floats[i]), observe_double(doubles[i]);
}

/* More values live across the call than any target has saved registers, so GCC puts one in each. */
#define TWELVE(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(11)
#define HOLD(n) u64 word##n = held_words[n]; double real##n = held_reals[n];
#define COMPARE(n) if (word##n != held_words[n] || real##n != held_reals[n]) lost_a_register = 1;
#define DISTINCT(n) 0x123456789abcd * (n + 1),
static volatile u64 held_words[] = { TWELVE(DISTINCT) };
static volatile double held_reals[] = { TWELVE(DISTINCT) };

APART static void run_with_registers_held(const struct test *test, const u64 *in) {
    TWELVE(HOLD)
    observe(test->run(in));
    TWELVE(COMPARE)
}

APART static void run_once(const struct test *test) {
    u64 in[INPUTS];
    for (int i = 0; i < INPUTS; i++) in[i] = i && random_word() % 8 == 0 ? in[i - 1] : edge_value(test);
    if (test->uses_arrays) fill_arrays(test);
    stack_top = (char *)in;
    feclearexcept(FE_ALL_EXCEPT);
    if (!setjmp(end_of_run)) run_with_registers_held(test, in);
    if (round_number < 64 && fetestexcept(FE_INVALID | FE_DIVBYZERO)) raised |= 1ull << round_number;
    if (test->uses_arrays) observe_arrays();
}

static const char *verdict(const struct test *test) {
    if (lost_a_register) return "changed a saved register";
    if (hash != test->expected) return "wrong result";
    if (raised & ~test->may_raise) return "raised a floating-point exception";
    return "ok";
}

int main(int count, char **words) {
    int failed = 0;
    for (const struct test *test = tests + (count > 1 ? atoi(words[1]) : 0); test->name; test++) {
        /* The name comes first, so that a crash has one. */
        printf("%s ", test->name);
        fflush(stdout);
        hash = raised = random_state = lost_a_register = 0;
        int rounds = test->uses_arrays ? ROUNDS_WITH_ARRAYS : ROUNDS;
        for (round_number = 0; round_number < rounds; round_number++) run_once(test);
        printf("%llx %llx %s\n", hash, raised, verdict(test));
        failed |= strcmp(verdict(test), "ok") != 0;
    }
    return failed;
}
