// targets: aarch64
#include <arm_acle.h>

unsigned sum(unsigned x) { return __crc32w(0, x); } // error: '__crc32w' needs '-march=armv8-a+crc', or the attribute 'target("+crc")'
unsigned builtin(unsigned x) { return __builtin_aarch64_crc32w(0, x); } // error: '__builtin_aarch64_crc32w' needs
__attribute__((target("arch=armv8.3-a"))) double whole(double x) { return __rint32z(x); } // error: needs '-march=armv8.5-a'
__attribute__((target("crc"))) void bare(void) {} // error: needs a '+' before it
__attribute__((target("+avx"))) void foreign(void) {} // error: unknown CPU feature 'avx'
__attribute__((target("cpu=z80"))) void unknown(void) {} // error: unknown processor 'z80'
__attribute__((target("+nosimd"))) void scalar(void) {} // error: needs the CPU feature 'simd'
__attribute__((target("general-regs-only"))) void general(void) {} // error: is not supported
__attribute__((target("branch-protection=leaf"))) void leaf(void) {} // error: is no branch protection
