// targets: aarch64
// flags: -march=armv8-a+lse
#include "check.h"
#include <arm_acle.h>

#pragma GCC push_options
#pragma GCC target("+crc")
#if !__ARM_FEATURE_CRC32 || !__ARM_FEATURE_ATOMICS
#error an extension adds to the others
#endif
static unsigned sum(unsigned x) { return __crc32w(0, x); }

#pragma GCC push_options
#pragma GCC target("+nothing+aes")
#if __ARM_FEATURE_CRC32 || __ARM_FEATURE_ATOMICS || !__ARM_FEATURE_AES
#error +nothing starts afresh
#endif
#pragma GCC target("arch=armv9-a+nodotprod,tune=cortex-a53")
#if __ARM_ARCH != 9 || __ARM_FEATURE_DOTPROD || __ARM_FEATURE_AES || !__ARM_FEATURE_JCVT
#error an architecture replaces the others
#endif
static int wrapped(double x) { return __jcvt(x); }
#pragma GCC pop_options

#if __ARM_ARCH != 8 || !__ARM_FEATURE_CRC32 || __ARM_FEATURE_JCVT
#error
#endif
#pragma GCC pop_options
#if __ARM_FEATURE_CRC32 || !__ARM_FEATURE_ATOMICS
#error
#endif

int main(void) { CHECK(sum(1) == 0xb8bc6765 && wrapped(4294967298.5) == 2); }
