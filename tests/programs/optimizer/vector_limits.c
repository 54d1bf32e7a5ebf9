// Vectorized loops touch no page, write no byte and raise no exception that the scalar loops would not.
// targets: linux aarch64
// levels: -O2 -O3
// flags: -lm
#include "check.h"
#include <fenv.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef KERNEL
#define KERNEL __attribute__((noinline))
#define HAS_FEATURES 1
#endif

typedef unsigned char byte;

KERNEL void thirds(byte *restrict to, const byte *from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[3 * i] + 1;
}
KERNEL void evens(int *restrict to, const short *from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[2 * i];
}
KERNEL void read_some(int *restrict to, const int *from, const int *wanted, int n) {
    for (int i = 0; i < n; i++) to[i] = wanted[i] ? from[i] : -1;
}
KERNEL void write_some(int *restrict to, const int *wanted, int n) {
    for (int i = 0; i < n; i++)
        if (wanted[i]) to[i] = wanted[i] * 3 + i;
}
KERNEL void lower_case(byte *text, int n) {
    for (int i = 0; i < n; i++)
        if (text[i] >= 'A' && text[i] <= 'Z') text[i] += 32;
}
KERNEL int common_length(const byte *a, const byte *b, int most) {
    int i = 0;
    while (i < most && a[i] && a[i] == b[i]) i++;
    return i;
}
KERNEL void divide_some(float *restrict to, const float *a, const float *b, int n) {
    for (int i = 0; i < n; i++) {
        float x = a[i], y = b[i];
        to[i] = y != 0 && x != INFINITY ? x / y - x * y : 0;
    }
}
KERNEL int first_greatest(const float *a, int n, float *greatest) {
    int at = 0;
    float best = a[0];
    for (int i = 1; i < n; i++)
        if (a[i] > best) best = a[i], at = i;
    *greatest = best;
    return at;
}

enum { MOST = 100 };

static void check_pages(byte *end, int n) {
    static byte bytes[MOST];
    static int words[MOST], wanted[MOST];
    memset(end - 8 * MOST, 'A', 8 * MOST);
    thirds(bytes, end - (3 * n - 2), n);
    evens(words, (short *)end - (2 * n - 1), n);
    CHECK(bytes[n - 1] == 'B' && words[n - 1] == 0x4141);

    for (int i = 0; i < MOST; i++) wanted[i] = i < n;
    read_some(words, (int *)end - n, wanted, MOST);
    CHECK(words[n - 1] == 0x41414141 && (n == MOST || words[n] == -1));
    write_some((int *)end - n, wanted, MOST);
    CHECK(((int *)end)[-1] == n + 2);

    byte *text = memset(end - n, 'x', n);
    end[-1] = 0;
    memset(bytes, 'x', MOST);
    CHECK(common_length(text, bytes, 1000) == n - 1);
    // The element of the second string that goes with the first one's end is not read.
    memset(text, 'x', n);
    bytes[n - 1] = 0;
    CHECK(common_length(bytes, text + 1, 1000) == n - 1);
}

static void check_floats(void) {
    static float a[MOST], b[MOST], results[MOST], greatest;
    for (int i = 0; i < MOST; i++) a[i] = i % 5 ? i : INFINITY, b[i] = i % 3 ? 2 : 0;
    feclearexcept(FE_ALL_EXCEPT);
    divide_some(results, a, b, MOST);
    CHECK(!fetestexcept(FE_ALL_EXCEPT) && results[8] == -12 && results[9] == 0 && results[10] == 0);

    for (int first = 0; first < 20; first++) {
        for (int i = 0; i < MOST; i++) a[i] = i < first ? -1 : i == first ? -0.0f : 0.0f;
        CHECK(first_greatest(a, MOST, &greatest) == first && signbit(greatest));
    }
}

int main(void) {
    if (!HAS_FEATURES) return 0;
    long page = sysconf(_SC_PAGESIZE);
    byte *end = (byte *)mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    memset(end, '.', page);
    CHECK(!mprotect(end, page, PROT_READ));
    for (int n = 1; n <= MOST; n++) {
        memset(end - n, 'Q', n);
        lower_case(end - n, n + MOST);
        CHECK(end[-n] == 'q' && end[-1] == 'q');
    }
    CHECK(!mprotect(end, page, PROT_NONE));
    for (int n = 1; n <= MOST; n++) check_pages(end, n);
    check_floats();
}
