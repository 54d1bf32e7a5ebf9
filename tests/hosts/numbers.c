/* Constants that come out differently where a compiler folds them with its host's instructions. */

static inline double divide(double a, double b) { return a / b; }
static inline double subtract(double a, double b) { return a - b; }
static inline float narrow(double a) { return a; }
static inline int truncate_to_int(double a) { return a; }
static inline unsigned long long truncate_to_unsigned(double a) { return a; }

double zero_by_zero = 0.0 / 0.0;
long double third = 1.0L / 3;
char high_character = '\xe9';

void fold(double *doubles, float *floats, long long *integers) {
    doubles[0] = divide(0, 0);
    doubles[1] = subtract(__builtin_inf(), __builtin_inf());
    doubles[2] = subtract(__builtin_nan("1"), __builtin_nans("2"));
    doubles[3] = __builtin_sqrt(divide(-1, 1));
    doubles[4] = divide(0x1p-1060, 3);
    doubles[5] = __builtin_pow(1.1, 7.3) + __builtin_sin(1e22);
    floats[0] = narrow(__builtin_nans("0x4000000000000"));
    floats[1] = narrow(0x1.000001p-140);
    integers[0] = truncate_to_int(1e30);
    integers[1] = truncate_to_int(divide(0, 0));
    integers[2] = truncate_to_unsigned(-1e30);
}
