// Loads, stores and stack slots that look redundant, or apart, and are not.
#include "check.h"
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#define SEALED __attribute__((noipa))

struct pair { int low, high; };
struct mixed { char tag; double weight; short count[3]; };
union word { uint64_t whole; uint32_t halves[2]; unsigned char bytes[8]; double number; };
union wide { unsigned __int128 whole; uint64_t halves[2]; uint32_t quarters[4]; };

SEALED static uint64_t punned(uint32_t low, unsigned char top) {
    union word w = {.whole = 0};
    w.halves[0] = low;
    w.bytes[7] = top;
    w.bytes[1] ^= w.bytes[0];
    return w.whole;
}

SEALED static double negated(double x) {
    union word w = {.number = x};
    w.halves[1] ^= 0x80000000u;
    return w.number;
}

SEALED static uint32_t third_quarter(unsigned __int128 x) {
    union wide w = {x};
    w.halves[1] += w.quarters[0];
    w.whole += 1;
    return w.quarters[2];
}

SEALED static void copy_mixed(struct mixed *to, const struct mixed *from, int turns) {
    struct mixed a = *from, b;
    memset(&b, 1, sizeof b);
    while (turns--) {
        struct mixed held = a;
        a = b;
        b = held;
        b.count[1]++;
    }
    *to = a;
}

SEALED static int through_either(int which) {
    int a = 1, b = 2, *p = which ? &a : &b;
    *p += 10;
    return a * 100 + b;
}

SEALED static int after_store(int *p, int *q) { int before = *p; *q = 5; return before + *p; }
SEALED static int after_bytes(int *p, char *q) { *p = 0; *q = 3; return *p; }
SEALED static int overlapping(char *p) { int x = 0x01020304; memcpy(p, &x, 4); p[1] = 9; memcpy(&x, p, 4); return x; }
SEALED static int read_between(int *p, int *q) { *p = 1; int seen = *q; *p = 2; return seen; }

static int far_a, far_b;
SEALED static int by_distance(uintptr_t distance) {
    far_b = 1;
    *(int *)((uintptr_t)&far_a + distance) = 7;
    return far_b;
}

SEALED static int by_short_distance(int32_t distance) {
    far_b = 1;
    *(int *)((uintptr_t)&far_a + distance) = 8;
    return far_b;
}

SEALED static int by_rounding(size_t index, size_t alignment) {
    _Alignas(16) char buffer[64];
    char *rounded = (char *)(((uintptr_t)buffer + alignment - 1) / alignment * alignment);
    buffer[3] = 1;
    rounded[index] = 2;
    return buffer[3];
}

SEALED static int by_shifting(size_t index) {
    char buffer[8];
    buffer[1] = 1;
    ((char *)((uintptr_t)buffer << 7 >> 7))[index] = 2;
    return buffer[1];
}

SEALED static int by_rounding_restrict(int *restrict p, size_t index, size_t alignment) {
    *p = 1;
    ((char *)((uintptr_t)p / alignment * alignment))[index] = 2;
    return *p;
}

static int named_only, pointed_to;
SEALED static int counts_around(char *p) { named_only = pointed_to = 1; *p = 2; return named_only * 10 + pointed_to; }

SEALED static void prefix_sums(int *row, int n) { for (int i = 1; i < n; i++) row[i] += row[i - 1]; }
SEALED static void add_all(int *total, const int *values, int n) { for (int i = 0; i < n; i++) *total += values[i]; }
SEALED static int guarded(const int *p, int n) { int sum = 0; for (int i = 0; i < n; i++) if (p) sum += *p; return sum; }
SEALED static void count_odd(int *count, const short *values, int n) { for (int i = 0; i < n; i++) if (values[i] & 1) ++*count; }

// A store gives allocated memory a new type, so stores of different types may not be reordered.
SEALED static void retypes_ahead(int *a, float *b, int n) { for (int i = 0; i < n; i++) a[i] = 1, b[i + 1] = 2; }
SEALED static void retypes_behind(int *a, float *b, float *c, int n) { for (int i = 0; i < n; i++) a[i] = 1, c[i] = b[i + 1]; }
SEALED static void retypes_last(int *a, float *b, int n) { for (int i = 0; i < n; i++) *a = i, b[i * (n & 1)] = 2; }
SEALED static unsigned retypes_between(unsigned short *p, float *f) { unsigned low = p[0]; *f = 0; return low | (unsigned)p[1] << 16; }

static jmp_buf escape;
static int progress;
SEALED static void leave_at(int i) { if (i == 3) longjmp(escape, 1); }
SEALED static void run_until_left(int *restrict done) { for (int i = 0; i < 9; i++) { *done = i; leave_at(i); *done = -1; } }

SEALED static uint32_t little(const unsigned char *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }
SEALED static uint32_t big(const unsigned char *p) { return ((uint32_t)p[0] << 24) + (p[1] << 16) + (p[2] << 8) + p[3]; }
SEALED static uint32_t shuffled(const unsigned char *p) { return p[1] | p[0] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }
SEALED static int disturbed(unsigned char *p, unsigned char *q) { int low = p[0]; *q = 0xee; return low | p[1] << 8; }
SEALED static uint32_t swapped(uint32_t x) { return x >> 24 | (x >> 8 & 0xff00) | (x << 8 & 0xff0000) | x << 24; }
SEALED static void put_big(unsigned char *p, uint32_t x) { p[0] = x >> 24, p[1] = x >> 16, p[2] = x >> 8, p[3] = x; }
SEALED static int put_around(unsigned char *p, unsigned char *q) { p[0] = 1; int seen = *q; p[1] = 2; return seen; }

static void slots(void) {
    CHECK(punned(0x11223344, 0xab) == 0xab00000011227744);
    CHECK(negated(2.5) == -2.5);
    CHECK(third_quarter((unsigned __int128)5 << 64 | UINT64_MAX) == 5);
    struct mixed from = {'x', 1.5, {1, 2, 3}}, to;
    copy_mixed(&to, &from, 2);
    CHECK(to.tag == 'x' && to.weight == 1.5 && to.count[0] == 1 && to.count[1] == 3 && to.count[2] == 3);
    copy_mixed(&to, &from, 1);
    CHECK(to.tag == 1 && to.count[1] == 0x101);
    CHECK(through_either(1) == 1102 && through_either(0) == 112);
}

static void aliases(void) {
    int x = 1, y = 1;
    char bytes[4];
    CHECK(after_store(&x, &x) == 6 && after_store(&y, &x) == 2);
    CHECK(after_bytes(&x, (char *)&x) == 3);
    CHECK(overlapping(bytes) == 0x01020904);
    CHECK(read_between(&x, &x) == 1 && x == 2);
    CHECK(counts_around((char *)&pointed_to) == 12);
    CHECK(by_rounding(3, 16) == 2);
    CHECK(by_short_distance((uintptr_t)&far_b - (uintptr_t)&far_a) == 8);
    CHECK(by_shifting(1) == 2 && by_rounding_restrict(&x, 0, sizeof x) == 2);
    CHECK(by_distance((uintptr_t)&far_b - (uintptr_t)&far_a) == 7);
}

static void loops(void) {
    int row[] = {1, 2, 3, 4, 5};
    prefix_sums(row, 5);
    CHECK(row[2] == 6 && row[4] == 15);
    add_all(&row[1], row, 3);
    CHECK(row[1] == 14);
    add_all(0, row, 0);
    CHECK(guarded(0, 4) == 0 && guarded(row, 4) == 4);
    static const int read_only = 4;
    count_odd((int *)&read_only, (short[]){2, 4, 6}, 3);
    if (!setjmp(escape)) run_until_left(&progress);
    CHECK(progress == 3);
}

static void bytes(void) {
    unsigned char b[] = {1, 2, 3, 0x84};
    CHECK(little(b) == 0x84030201 && big(b) == 0x01020384 && shuffled(b) == 0x84030102);
    CHECK(disturbed(b, b) == 0x0201);
    CHECK(swapped(0x01020384) == 0x84030201);
    put_big(b, 0xa1b2c3d4);
    CHECK(!memcmp(b, "\xa1\xb2\xc3\xd4", 4));
    CHECK(put_around(b, b) == 1 && b[1] == 2);
}

static void effective_types(void) {
    void *memory = calloc(1, 400);
    float copies[16];
    retypes_ahead(memory, memory, 16);
    CHECK(((int *)memory)[1] == 1);
    for (int i = 0; i < 17; i++) ((float *)memory)[i] = 3;
    retypes_behind(memory, memory, copies, 16);
    CHECK(copies[0] == 3 && copies[14] == 3);
    retypes_last(memory, memory, 4);
    CHECK(*(float *)memory == 2);
    ((unsigned short *)memory)[1] = 5, ((unsigned short *)memory)[2] = 6;
    CHECK(retypes_between((unsigned short *)memory + 1, memory) == 0x60005);
    free(memory);
}

int main(void) {
    effective_types();
    slots();
    aliases();
    loops();
    bytes();
}
