// As vector_limits.c, with 256-bit vectors and masked accesses.
// targets: linux
// levels: -O2 -O3
// flags: -lm
#define KERNEL __attribute__((noinline, target("avx2")))
#define HAS_FEATURES __builtin_cpu_supports("avx2")
#include "vector_limits.c"
