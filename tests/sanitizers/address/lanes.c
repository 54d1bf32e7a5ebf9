/* Masked and gathered lanes, which GCC does not check. With an argument, that case touches one lane too many. */
#include <immintrin.h>
#include <stdlib.h>

volatile int sink;

int main(int count, char **arguments) {
    int *numbers = calloc(5, sizeof(int));
    int chosen = count > 1 ? atoi(arguments[1]) : -1;
    __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
#define MASK(case) _mm256_cmpgt_epi32(_mm256_set1_epi32(5 + (chosen == case)), places)
    sink = _mm256_extract_epi32(_mm256_maskload_epi32(numbers, MASK(0)), 5);
    _mm256_maskstore_ps((float *)numbers, MASK(1), _mm256_setzero_ps());
    sink = _mm256_extract_epi32(_mm256_mask_i32gather_epi32(places, numbers, places, MASK(2), 4), 5);
    sink = _mm_cvtsi128_si32(_mm256_i64gather_epi32(numbers, _mm256_setr_epi64x(0, 4, 4 + (chosen == 3), 1), 4));
    _mm_stream_si32(numbers + 4 + (chosen == 4), 1);
    free(numbers);
}
