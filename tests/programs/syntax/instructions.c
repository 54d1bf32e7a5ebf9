// flags: -msse4.2
// targets: linux windows musl
// levels: -O0 -O2
/* The builtins that stand for x86-64 instructions. */
#include "check.h"

int main(void) {
    unsigned long long before = __builtin_ia32_rdtsc();
    __builtin_ia32_pause();
    __builtin_ia32_mfence();
    CHECK(__builtin_ia32_rdtsc() != before);
    /* The published check value of CRC-32C is that of "123456789". */
    CHECK(~__builtin_ia32_crc32qi(__builtin_ia32_crc32di(~0u, 0x3837363534333231), '9') == 0xe3069283);
    CHECK(__builtin_ia32_crc32si(7, 0x01020304) == __builtin_ia32_crc32hi(__builtin_ia32_crc32hi(7, 0x0304), 0x0102));
#if __has_builtin(__builtin_thread_pointer)
    CHECK(*(void **)__builtin_thread_pointer() == __builtin_thread_pointer());
#endif
    return 0;
}
