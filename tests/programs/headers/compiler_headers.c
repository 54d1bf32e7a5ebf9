// flags: -std=c23 -lm
// levels: -O0 -O2
#include "check.h"
#include <float.h>
#include <iso646.h>
#include <limits.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbit.h>
#include <stdbool.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <tgmath.h>

#define HAS_TYPE(value, T) _Generic(value, T: 1, default: 0)

static int sum(...) {
    va_list list, copy;
    va_start(list);
    va_copy(copy, list);
    int total = va_arg(list, int) + va_arg(copy, int);
    va_end(copy);
    va_end(list);
    return total;
}

static void bits(void) {
    for (unsigned value = 0; value < 256; value++) {
        unsigned char byte = value;
        unsigned width = 0, trailing = 0, ones = 0;
        while (value >> width) ones += value >> width++ & 1;
        while (trailing < 8 and not(value >> trailing & 1)) trailing++;
        CHECK(stdc_bit_width(byte) == width && stdc_leading_zeros(byte) == 8 - width);
        CHECK(stdc_trailing_zeros(byte) == trailing && stdc_trailing_ones((unsigned char)~byte) == trailing);
        CHECK(stdc_leading_ones((unsigned char)~byte) == 8 - width && stdc_count_zeros(byte) == 8 - ones);
        CHECK(stdc_first_leading_one(byte) == (value ? 9 - width : 0) && stdc_has_single_bit(byte) == (ones == 1));
        CHECK(stdc_first_trailing_zero((unsigned char)~byte) == (value ? trailing + 1 : 0));
        CHECK(stdc_bit_floor(byte) == (1u << width) / 2);
        CHECK(stdc_bit_ceil(value) == (ones == 1 ? value : 1u << width));
    }
    CHECK(stdc_leading_zeros(0ull) == 64 && stdc_bit_ceil(0x100000001ull) == 0x200000000ull);
    CHECK(HAS_TYPE(stdc_bit_floor((unsigned short)1), unsigned short));
}

static void atomics(void) {
    atomic_int number = 1;
    int expected = 2;
    CHECK(atomic_fetch_add(&number, 2) == 1 && !atomic_compare_exchange_strong(&number, &expected, 9) && expected == 3);
    CHECK(atomic_exchange_explicit(&number, atomic_load(&number) + 1, memory_order_relaxed) == 3 && number == 4);
    _Atomic struct pair { short a, b; } both;
    atomic_init(&both, ((struct pair){ 1, 2 }));
    CHECK(atomic_load(&both).b == 2 && atomic_is_lock_free(&number));
    atomic_flag flag = ATOMIC_FLAG_INIT;
    CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
    atomic_flag_clear(&flag);
    atomic_thread_fence(memory_order_seq_cst);
    CHECK(!atomic_flag_test_and_set(&flag));
}

int main(void) {
    bits();
    atomics();
    short small;
    CHECK(ckd_add(&small, SHRT_MAX, 1) && !ckd_mul(&small, -128, 256) && small == SHRT_MIN && !ckd_sub(&small, 1u, 2u));
    CHECK(sum(21) == 42 && alignof(max_align_t) == 16 && HAS_TYPE(nullptr, nullptr_t));
    CHECK(1 + DBL_EPSILON > 1 && FLT_TRUE_MIN > 0 && LDBL_MAX > DBL_MAX && INT64_WIDTH == 64 && ULLONG_MAX == -1ull);
    CHECK(HAS_TYPE(sqrt(4), double) && HAS_TYPE(sqrt(4.0f), float) && HAS_TYPE(pow(2.0f, 2), double));
    CHECK(HAS_TYPE(exp(I), _Complex float) && HAS_TYPE(fabs(1.0L * I), long double) && HAS_TYPE(creal(1), double));
    CHECK(sqrt(16.0L) == 4 && fabs(3.0 + 4.0 * I) == 5 && fmax(1, 2.5f) == 2.5);
}
