// targets: linux
// flags: -march=x86-64-v3
// stdout: 1602361273
// The tests for overlap crowd the registers, so that a value is moved to one for a single use and then spilled.
#include "check.h"

static unsigned memory[6064], hash;

__attribute__((noipa)) static void mix(const unsigned *words, int count)
{
    while (count--)
        hash = hash * 31 + *words++;
}

__attribute__((noipa)) static void nests(unsigned *second, unsigned *first, int m, unsigned *third, int n, long long w)
{
    for (int i = 0; i < 6064; i++)
        memory[i] = i * 37 % 101;
    unsigned (*a)[w + 1] = (void *)first, (*b)[w + 1] = (void *)second, (*c)[w + 1] = (void *)third;
    unsigned s = 1;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j += 2) {
            s += b[i + 1][j + 3];
            a[i][i] = 6u + b[i + 1][j];
        }
        c[i + 1][1] = s * 3u + a[i + 3][0];
    }
    for (int i = n - 1; i >= 0; i--) {
        b[i][0] = b[i][0] * 3u + c[i + 2][3];
        for (int j = 0; j < m; j++) {
            a[j][i] = a[j][i] * 3u + c[1][j + 3];
            a[i][j] = a[i][j] * 3u + b[i][1];
        }
    }
    mix(memory, 6064);
}

int main(void)
{
    for (volatile int gap = 0; gap < 1600; gap += 97)
        nests(memory + 3000, memory + 3000 - gap, 20 - gap % 3, memory + 3000 + gap, 18 + gap % 2, 24 + gap % 4);
    printf("%u\n", hash);
}
