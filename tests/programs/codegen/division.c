/* Division by a constant gives what the processor's division gives. */
#include "check.h"
#include <stdint.h>

#define DIVISORS(X, type) \
    X(type, 1) X(type, 2) X(type, 3) X(type, 5) X(type, 6) X(type, 7) X(type, 10) X(type, 19) X(type, 64) X(type, 641) \
    X(type, 1000000007) X(type, 0x7fffffff) X(type, -2) X(type, -3) X(type, -7) X(type, -64) X(type, -0x7fffffff - 1) \
    X(type, 0x100000001) X(type, 0x4000000000000001) X(type, 0x7fffffffffffffff)

#define COMPARE(type, constant) \
    if ((type)(constant) != (type)-1 || (type)-1 > 0) { \
        volatile type divisor = (type)(constant); \
        CHECK(value / (type)(constant) == value / divisor && value % (type)(constant) == value % divisor); \
    }

#define TEST(type) OPAQUE static void test_##type(type value) { DIVISORS(COMPARE, type) }
TEST(int32_t) TEST(uint32_t) TEST(int64_t) TEST(uint64_t)

struct odd { char bytes[24]; };
OPAQUE static long long distance(struct odd *from, struct odd *to) { return to - from; }

/* Enough is live that the allocator spills in the middle of a division's sequence. */
typedef short shorts __attribute__((vector_size(16)));
OPAQUE static shorts divide_lanes(shorts left, shorts right) { return left / right + left % right; }

int main(void) {
    uint64_t random = 1;
    for (int round = 0; round < 3000; round++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        uint64_t near_power = ((uint64_t)1 << round % 64) + round / 64 % 5 - 2;
        uint64_t values[] = {random, random >> round % 64, near_power, -near_power};
        for (int index = 0; index < 4; index++) {
            test_int32_t((int32_t)values[index]), test_uint32_t((uint32_t)values[index]);
            test_int64_t((int64_t)values[index]), test_uint64_t(values[index]);
        }
    }
    struct odd array[100];
    CHECK(distance(array, array + 77) == 77 && distance(array + 99, array + 1) == -98);
    shorts left = {100, -100, 7, 9, 32767, -32768, 0, 55}, right = {3, 3, -2, 9, 1, 2, 5, 56};
    shorts result = divide_lanes(left, right);
    for (int lane = 0; lane < 8; lane++) CHECK(result[lane] == left[lane] / right[lane] + left[lane] % right[lane]);
}
