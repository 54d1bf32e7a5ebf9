// Code that a program writes runs once the cache is cleared, and so does the code that replaces it.
// targets: linux musl aarch64 riscv64
#include "../check.h"
#include <string.h>
#include <sys/mman.h>

/* Writes a function that returns `value`, and gives its end. */
static char *write_function(char *to, unsigned value) {
#if defined __aarch64__
    unsigned code[] = {0x52800000 | value << 5, 0xd65f03c0};
#elif defined __riscv
    unsigned code[] = {0x00000513 | value << 20, 0x00008067};
#else
    unsigned char code[] = {0xb8, value, 0, 0, 0, 0xc3};
#endif
    memcpy(to, code, sizeof code);
    return to + sizeof code;
}

int main(void) {
    char *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (unsigned value = 1; value < 40; value++) {
        char *start = page + value % 4 * 60;
        __builtin___clear_cache(start, write_function(start, value));
        CHECK(((unsigned (*)(void))start)() == value);
    }
}
