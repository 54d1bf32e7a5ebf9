// flags: -masm=intel -msse4.2
// targets: linux
#include "check.h"
#include <pthread.h>

int main(void) {
    unsigned long long earlier = __builtin_ia32_rdtsc();
    unsigned by_bytes = 0;
    for (int byte = 1; byte <= 8; byte++) by_bytes = __builtin_ia32_crc32qi(by_bytes, byte);
    CHECK(by_bytes == __builtin_ia32_crc32di(0, 0x0807060504030201));
    CHECK(by_bytes == __builtin_ia32_crc32si(__builtin_ia32_crc32hi(__builtin_ia32_crc32hi(0, 0x201), 0x403), 0x8070605));
    CHECK(__builtin_thread_pointer() == (void *)pthread_self());
    CHECK(__builtin_ia32_rdtsc() > earlier);
}
