// targets: windows
// levels: -O0 -O2
#include <Windows.h>
#include <intrin.h>
#include <float.h>
#include <malloc.h>
#undef OPAQUE
#include "check.h"

__attribute__((target("avx2"))) static int wide_sum(void) {
    return _mm256_extract_epi32(_mm256_add_epi32(_mm256_set1_epi32(20), _mm256_set1_epi32(22)), 7);
}

int main(void) {
    int registers[4];
    __cpuid(registers, 1);
    CHECK(registers[3] & bit_SSE2);
    CHECK(_rotl(0x80000001u, 1) == 3 && _lrotr(1, 1) == 0x80000000ul && ReadTimeStampCounter() != 0);
    YieldProcessor();
    MemoryBarrier();
    void *block = _mm_malloc(100, 256);
    CHECK(block && (ULONG_PTR)block % 256 == 0);
    _mm_free(block);
    CHECK(!__builtin_cpu_supports("avx2") || wide_sum() == 42);
    CHECK(_finite(DBL_MAX));
}
