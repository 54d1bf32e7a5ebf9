/* Values that their types, their functions or their declarations rule out. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

volatile int zero, minus_one = -1;
volatile long sink;
void *volatile null;
enum colour { RED, GREEN };
struct flags { bool set; enum colour colour; } flags;
bool global;

__attribute__((noipa, nonnull)) static void all(void *a, int n, void *b) {}
__attribute__((noipa, nonnull(2))) static void second(void *a, void *b) {}
__attribute__((noipa, nonnull(1), nonnull(3))) static void outer(void *a, void *b, void *c) {}
__attribute__((noipa, returns_nonnull)) static void *give(void *a) {
    return a;
}
__attribute__((noipa)) static void spoil(void *object, int byte) { *(char *)object = byte; }

__attribute__((no_sanitize("shift", "signed-integer-overflow"))) static int exempt(int a) { return (a << 40) + a * a; }
__attribute__((no_sanitize("shift,null"))) static int partly(int a) { return (a << 3) + a * a; }
__attribute__((no_sanitize_undefined)) static int wholly(int a) { return a * a; }
__attribute__((no_sanitize("undefined"))) static int declared(int a);
static int declared(int a) { return a * a; }

int main(void) {
    all(null, 0, &flags);
    all(&flags, 0, null);
    second(null, &flags);
    second(&flags, null);
    outer(&flags, null, null);
    null = give(null);
    memcpy(&flags, null, zero);
    sink = __builtin_memcmp(null, &flags, zero);

    spoil(&global, 7);
    sink = global;
    spoil(&flags.set, 2);
    if (flags.set)
        sink = 1;
    bool *volatile pointer = &flags.set;
    sink = *pointer;
    spoil(&flags.colour, 9);
    sink = flags.colour;

    sink = __builtin_clz(zero);
    sink = __builtin_ctzll(zero);
    sink = __builtin_popcount(zero);

    int none[zero];
    sink = sizeof none;
    sink = sizeof(char[minus_one]);
    typedef int grid[2][(long)zero];
    sink = sizeof(grid);

    sink = exempt(1 << 30 | zero) + partly(1 << 30 | zero) + wholly(1 << 30 | zero) + declared(1 << 30 | zero);
}
