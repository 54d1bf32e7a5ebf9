// An intrinsic raises only what its instruction raises: nothing for lanes that it leaves alone, nor in a quiet comparison.
// targets: linux windows musl
// flags: -lm
#include "check.h"
#include <fenv.h>
#include <immintrin.h>

static volatile __m128 nan_above = { 1, __builtin_nanf(""), __builtin_inff(), 0 }, zeros, result;
static volatile __m128 all_nan = { __builtin_nanf(""), __builtin_nanf(""), __builtin_nanf(""), __builtin_nanf("") };
static volatile __m128d infinities = { __builtin_inf(), __builtin_inf() }, opposed = { -__builtin_inf(), __builtin_inf() }, sum;
static volatile int truth;

#define IS_INVALID(work) (feclearexcept(FE_ALL_EXCEPT), work, fetestexcept(FE_INVALID) != 0)
#define PREDICATE(name, signals, holds) \
    CHECK(IS_INVALID(result = _mm_cmp_ps(all_nan, zeros, name)) == signals); \
    CHECK(_mm_movemask_ps(result) == 15 * holds)

__attribute__((target("avx,fma"))) static void with_avx(void) {
    PREDICATE(_CMP_LT_OQ, 0, 0);
    PREDICATE(_CMP_GE_OQ, 0, 0);
    PREDICATE(_CMP_NGT_UQ, 0, 1);
    PREDICATE(_CMP_EQ_UQ, 0, 1);
    PREDICATE(_CMP_NEQ_OQ, 0, 0);
    PREDICATE(_CMP_LT_OS, 1, 0);
    PREDICATE(_CMP_EQ_OS, 1, 0);
    PREDICATE(_CMP_TRUE_US, 1, 1);
    CHECK(!IS_INVALID(result = _mm_cmp_ss(nan_above, zeros, _CMP_LT_OS)));
    CHECK(!IS_INVALID(result = _mm_fmadd_ss(nan_above, zeros, zeros)));
    CHECK(!IS_INVALID(sum = _mm_addsub_pd(infinities, opposed)));
}

int main(void) {
    CHECK(!IS_INVALID(result = _mm_min_ss(nan_above, zeros)));
    CHECK(!IS_INVALID(result = _mm_max_ss(zeros, nan_above)));
    CHECK(!IS_INVALID(result = _mm_cmplt_ss(nan_above, zeros)));
    CHECK(!IS_INVALID(result = _mm_cmpnge_ss(nan_above, zeros)));
    CHECK(!IS_INVALID(truth = _mm_ucomilt_ss(all_nan, zeros)));
    CHECK(IS_INVALID(truth = _mm_comilt_ss(all_nan, zeros)));
    CHECK(IS_INVALID(result = _mm_min_ss(all_nan, zeros)));
    if (__builtin_cpu_supports("avx") && __builtin_cpu_supports("fma")) with_avx();
}
