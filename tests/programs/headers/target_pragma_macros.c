// The macros of the features follow the pragma.
// targets: linux windows
#pragma GCC push_options
#pragma GCC target("avx2", "bmi,no-sse4a")
#if __AVX2__ != 1 || !defined __SSE4_1__ || !defined __BMI__ || defined __FMA__
#error the pragma adds its features and those that they imply
#endif
_Pragma("GCC target(\"no-avx\")")
#if defined __AVX2__ || !defined __SSE4_2__
#error it also takes away those that depend on one
#endif
#pragma GCC pop_options
#if defined __SSE4_1__ || defined __BMI__ || !defined __SSE2__
#error the features of the command line come back
#endif

int main(void) {}
