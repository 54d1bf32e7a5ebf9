/* Spills, locals and arguments that one instruction cannot reach, in frames that are fixed and that grow. */
// targets: aarch64 riscv64
#include "check.h"
#include <stdarg.h>

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)
#define DEFINE(n) long a##n = pass(n); double d##n = pass(n) + 0.5;
#define ADD(n) + a##n + 2 * d##n
#define PASS(n) , a##n

__attribute__((noipa)) static long pass(long value) { return value; }
__attribute__((noipa)) static void fill(char *bytes, long size) { memset(bytes, 1, size); }
__attribute__((noipa)) static long total(int count, ...) {
    va_list list;
    va_start(list, count);
    long sum = 0;
    while (count--) sum += va_arg(list, long);
    va_end(list);
    return sum;
}

#define FRAME(name, size, rounds, length) \
    __attribute__((noipa)) static long name(long a, long b, long c, long d, long e, long f, long g, long h, long last) { \
        char fixed[size]; \
        long sum = 0; \
        EACH(DEFINE) \
        fill(fixed, size); \
        for (int round = 0; round < rounds; round++) { \
            char growing[length]; \
            fill(growing, sizeof growing); \
            sum += total(20 EACH(PASS)) + growing[0] + growing[sizeof growing - 1]; \
        } \
        return sum + fixed[0] + fixed[size - 1] + last EACH(ADD); \
    }
FRAME(small, 400, 1, 1)
FRAME(page, 4000, 1, 1)
FRAME(pages, 13000, 1, 1)
FRAME(large, 1000003, 1, 1)
FRAME(small_growing, 8, 3, a + round * 5000)
FRAME(large_growing, 70001, 3, a + round * 5000)

int main(void) {
    CHECK(small(1, 0, 0, 0, 0, 0, 0, 0, 6) == 790 && page(1, 0, 0, 0, 0, 0, 0, 0, 6) == 790);
    CHECK(pages(1, 0, 0, 0, 0, 0, 0, 0, 6) == 790 && large(1, 0, 0, 0, 0, 0, 0, 0, 6) == 790);
    CHECK(small_growing(7, 0, 0, 0, 0, 0, 0, 0, 6) == 1174 && large_growing(7, 0, 0, 0, 0, 0, 0, 0, 6) == 1174);
}
