// An intrinsic needs its feature, as in GCC, so that a probe learns which options a file takes.
// targets: linux windows
#include <immintrin.h>

__m128i lacks(__m128i a) { return _mm_cmpeq_epi64(a, a); } // error: needs '-msse4.1'
void lacks_wide(__m256i *a) { *a = _mm256_shuffle_epi8(*a, *a); } // error: needs '-mavx2'
__attribute__((target("avx2"))) __m128i has(__m128i a) { return _mm_maddubs_epi16(a, a); }
__m128i never_runs(__m128i a) { return 0 ? _mm_maddubs_epi16(a, a) : a; }
