// Each loop is compared with a twin whose volatile counter keeps it scalar, at many lengths and overlaps.
#include "check.h"
#include <stdint.h>
#include <string.h>

enum { ROOM = 1024 };
static _Alignas(16) unsigned char fast[ROOM], slow[ROOM];
typedef long long Kernel(void *to, void *from, void *other, int n, int k);

#define DEFINE(name, qualifier, To, From, Sum, statement)                                      \
    static long long name(void *to_, void *from_, void *other_, int n, int k) {                \
        typedef To __attribute__((may_alias)) T;                                               \
        typedef From __attribute__((may_alias)) F;                                             \
        T *to = to_;                                                                           \
        F *a = from_, *b = other_;                                                             \
        Sum sum = k;                                                                           \
        for (qualifier int i = 0; i < n; i++) statement;                                       \
        return sum;                                                                            \
    }

#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

#define KERNELS(X)                                                                             \
    X(add_bytes, uint8_t, uint8_t, int, to[i] = a[i] + b[i] * 3 - k)                           \
    X(blur, uint8_t, uint8_t, int, to[i] = (a[i] + 2 * a[i + 1] + a[i + 2]) >> 2)              \
    X(signed_mean, int8_t, int8_t, int, to[i] = (a[i] + b[i] + 1) >> 1)                        \
    X(saturate, uint8_t, int16_t, int, to[i] = a[i] < 0 ? 0 : a[i] > 255 ? 255 : a[i])         \
    X(slide, uint16_t, uint16_t, int, to[i] = a[i] >= (unsigned)k ? a[i] - k : 0)              \
    X(widen, int32_t, int8_t, int, to[i] = a[i] * b[i])                                        \
    X(widen_far, uint64_t, uint32_t, int, to[i] = (uint64_t)a[i] << 3 ^ i)                     \
    X(narrow, uint16_t, uint32_t, int, to[i] = a[i] >> 7)                                      \
    X(narrow_far, uint32_t, uint64_t, int, to[i] = (a[i] + b[i]) >> 9)                         \
    X(rescale, int16_t, int32_t, int, to[i] = (a[i] >> (k & 31)) ^ ((unsigned)b[i] << (n & 7)))    \
    X(iota, int16_t, int16_t, int, to[i] = i * 5 + k)                                          \
    X(in_place, uint32_t, uint32_t, int, to[i] = to[i + 1] + ~a[i])                            \
    X(carried, uint32_t, uint32_t, int, to[i + 2] = to[i] + 1)                                 \
    X(broadcast, uint32_t, uint32_t, int, to[i] += *a)                                         \
    X(fill, uint32_t, uint32_t, int, to[i] = 0x2a2a2a2a)                                       \
    X(copy, uint16_t, uint16_t, int, to[i] = a[i])                                             \
    X(shift_down, uint8_t, uint8_t, int, to[i] = to[i + 3])                                    \
    X(shift_up, uint8_t, uint8_t, int, to[i + 3] = to[i])                                      \
    X(to_float, float, int32_t, int, to[i] = a[i] * 0.5f + k)                                  \
    X(total, uint8_t, uint8_t, unsigned, sum += a[i])                                          \
    X(distance, uint8_t, uint8_t, int, sum += a[i] > b[i] ? a[i] - b[i] : b[i] - a[i])         \
    X(matches, uint8_t, int16_t, int, sum += a[i] < b[i])                                      \
    X(largest, uint8_t, int32_t, int, sum = a[i] > sum ? a[i] : sum)                           \
    X(parity, uint8_t, uint64_t, uint64_t, sum ^= a[i] + i)                                    \
    X(add_saturating, int16_t, int16_t, int, to[i] = CLAMP(a[i] + b[i], -32768, 32767))        \
    X(nearly_saturating, uint8_t, uint8_t, int, to[i] = CLAMP(a[i] - b[i], 0, 254))            \
    X(mean_down, uint8_t, uint8_t, int, to[i] = (a[i] + b[i]) / 2)                             \
    X(high_product, int16_t, int16_t, int, to[i] = a[i] * b[i] >> 17)                          \
    X(fixed_point, int16_t, int16_t, int, to[i] = ((a[i] * b[i] + 0x4000) >> 15) ^ (a[i] * 300 >> 9)) \
    X(blend, uint8_t, uint8_t, int, to[i] = (a[i] * b[i] + 127) / 255)                         \
    X(sevenths, int32_t, int32_t, int, to[i] = a[i] / 7 + (int)((unsigned)b[i] % 7))           \
    X(gray, uint8_t, uint8_t, int, to[i] = (77 * a[3 * i] + 150 * a[3 * i + 1] + a[3 * i + 2]) >> 8) \
    X(first_channel, int32_t, int16_t, int, to[i] = a[2 * i])                                  \
    X(spread, uint8_t, uint8_t, int, (to[3 * i] = a[i], to[3 * i + 1] = b[i], to[3 * i + 2] = k)) \
    X(swap_pairs, uint16_t, uint16_t, int, (to[2 * i] = a[2 * i + 1] + 1, to[2 * i + 1] = a[2 * i] - 2)) \
    X(mirror, uint16_t, uint16_t, int, to[n - i] = a[i] + b[n - i])                            \
    X(column, uint32_t, uint32_t, int, to[i] = a[i * (n % 2 + 1)] * 3 + 1)                     \
    X(wrapping, uint8_t, uint8_t, int, to[(unsigned)i + n] = a[i - 3u + (n | 4)] + 1)          \
    X(keyed, uint32_t, uint32_t, int, if (a[i] & 1) to[i] = a[i] + b[i])                       \
    X(lower_case, uint8_t, uint8_t, int, if (to[i] >= 'A' && to[i] <= 'Z') to[i] += 32)        \
    X(reordered, uint32_t, uint32_t, int, (a[i] = to[i] + 1, to[i + 1] = to[i + 2] * 5))       \
    X(delta, uint8_t, uint8_t, uint8_t, (to[i] = a[i] - sum, sum = b[i]))                      \
    X(dot, uint8_t, int16_t, unsigned, sum += a[i] * b[i])                                     \
    X(energy, uint8_t, int16_t, int64_t, sum += a[i] * a[i])                                   \
    X(in_order, uint8_t, int32_t, float, if (a[i] > 0) sum += a[i] * 0.3f)                     \
    X(all_small, uint8_t, uint8_t, _Bool, sum &= a[i] < 250)                                   \
    X(last_match, uint8_t, int32_t, int, if (a[i] > b[i]) sum = i)                             \
    X(last, uint32_t, uint32_t, unsigned, to[i] = sum = a[i] + 1)

#define TWINS(name, ...) DEFINE(name, , __VA_ARGS__) DEFINE(name##_slowly, volatile, __VA_ARGS__)
KERNELS(TWINS)

static void compare(Kernel *vector, Kernel *scalar) {
    static const int lengths[] = {0, 1, 3, 4, 15, 16, 17, 32, 45, 63}, distances[] = {0, 8, -8, 16, 24, -24, 400};
    for (unsigned l = 0; l < sizeof lengths / sizeof *lengths; l++)
        for (unsigned d = 0; d < sizeof distances / sizeof *distances; d++) {
            uint32_t seed = l * 31 + d;
            for (int i = 0; i < ROOM; i++) fast[i] = slow[i] = (seed = seed * 1664525 + 1013904223) >> 24;
            int from = 64 + distances[d], n = lengths[l];
            CHECK(vector(fast + 64, fast + from, fast + 512, n, 30000) == scalar(slow + 64, slow + from, slow + 512, n, 30000));
            CHECK(!memcmp(fast, slow, ROOM));
        }
}

int main(void) {
#define COMPARE(name, ...) compare(name, name##_slowly);
    KERNELS(COMPARE)
}
