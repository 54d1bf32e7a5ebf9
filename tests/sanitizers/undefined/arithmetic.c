/* Overflow, shifts and division. */
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

volatile int most = INT_MAX, least = INT_MIN, one = 1, minus_one = -1, many = 40;
volatile long long wide = LLONG_MAX;
volatile int64_t named = INT64_MIN;
volatile __int128 huge = (__int128)1 << 126, huge_sink;
volatile long sink;
typedef int four __attribute__((vector_size(16)));
volatile four lanes = {1, INT_MAX, 3, 4}, lane_sink;
#define TWICE(x) ((x) + (x))

static int add(int a, int b) { return a + b; }

int main(void) {
    int i = most;
    sink = most + one;
    sink = least - one;
    sink = most * 2;
    sink = 2 * most;
    sink = 1 + most;
    sink = least - 1;
    sink = 0 - least;
    sink = -least;
    sink = wide + one;
    sink = named - one;
    sink = named * 3;
    huge_sink = huge * 4;
    huge_sink = huge + huge;
    i++;
    sink = i;
    i = least;
    sink = --i;
    i = most;
    i += 5;
    sink = i;
    i = most;
    i *= most;
    sink = i;
    sink = TWICE(most);
    sink = add(most, 7);
    sink = add(most, 8);
    sink = abs(least);
    sink = labs(named);
    sink = (unsigned)most + one;
    sink = (short)(most + one);
    sink = (unsigned)(most + one);
    sink = (unsigned char)(most * most);
    sink = INT_MAX + 1;
    lane_sink = lanes + lanes;
    lane_sink = lanes * 2;

    short narrow = SHRT_MAX;
    narrow++;
    narrow += most;
    sink = narrow;
    unsigned short half = 65535 * one;
    sink = half * half;

    sink = one << many;
    sink = one >> many;
    sink = one << minus_one;
    sink = minus_one << one;
    sink = most << one;
    sink = one << 31;
    sink = 1 << 31;
    sink = 1u << many;
    sink = named << one;
    sink = wide << (named + 1);
    sink = (unsigned char)255 << (many - 15);
    sink = (char)(most << 4);
    huge_sink = huge << 2;
    i = one;
    i <<= many;
    sink = i;
}
