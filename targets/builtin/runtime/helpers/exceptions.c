/* Raises floating-point exceptions, given as the bits of <fenv.h>, for glibc's own software floating point and for
   GCC's atomic arithmetic. */

#if defined __x86_64__
enum { INVALID = 1, DIVISION_BY_ZERO = 4, OVERFLOW = 8, UNDERFLOW = 16, INEXACT = 32 };
#elif defined __aarch64__
enum { INVALID = 1, DIVISION_BY_ZERO = 2, OVERFLOW = 4, UNDERFLOW = 8, INEXACT = 16 };
#else
enum { INVALID = 16, DIVISION_BY_ZERO = 8, OVERFLOW = 4, UNDERFLOW = 2, INEXACT = 1 };
#endif

static void divide_if(int wanted, volatile double dividend, double divisor) {
    if (wanted)
        dividend /= divisor;
}

void __sfp_handle_exceptions(int exceptions) {
    divide_if(exceptions & INVALID, 0, 0);
    divide_if(exceptions & DIVISION_BY_ZERO, 1, 0);
    divide_if(exceptions & OVERFLOW, 0x1p1000, 0x1p-1000);
    divide_if(exceptions & UNDERFLOW, 0x1p-1000, 0x1p1000);
    divide_if(exceptions & INEXACT, 1, 3);
}

void __atomic_feraiseexcept(int exceptions) { __sfp_handle_exceptions(exceptions); }
