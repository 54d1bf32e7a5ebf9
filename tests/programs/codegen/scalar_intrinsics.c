// targets: linux windows
// A scalar intrinsic keeps the upper lanes of its first operand, whichever operand is in memory or dies.
#include "check.h"
#include <emmintrin.h>

#define TRY(Vector, name, low) \
    OPAQUE Vector loaded##name(Vector *first, Vector second) { return name(*first, second); } \
    OPAQUE Vector kept##name(Vector *first, Vector *second) \
    { \
        Vector a = *first + *first, result = name(a, *second + *second); \
        *first = a; \
        return result; \
    } \
    static void try##name(void) \
    { \
        Vector first = { 2, 10 }, second = { 3, 20 }; \
        Vector result = loaded##name(&first, second); \
        CHECK(result[0] == low && result[1] == 10); \
        CHECK(kept##name(&first, &second)[1] == 20 && first[1] == 20); \
    }
TRY(__m128, _mm_add_ss, 5)
TRY(__m128, _mm_mul_ss, 6)
TRY(__m128, _mm_max_ss, 3)
TRY(__m128, _mm_move_ss, 3)
TRY(__m128d, _mm_add_sd, 5)
TRY(__m128d, _mm_mul_sd, 6)
TRY(__m128d, _mm_sub_sd, -1)
TRY(__m128d, _mm_move_sd, 3)

int main(void)
{
    try_mm_add_ss(), try_mm_mul_ss(), try_mm_max_ss(), try_mm_move_ss();
    try_mm_add_sd(), try_mm_mul_sd(), try_mm_sub_sd(), try_mm_move_sd();
}
