// The C library's own thread-local variables are initialized, and less aligned than this one.
// targets: linux musl aarch64 riscv64
// levels: -O0
// flags: -static
#include "check.h"
#include <ctype.h>
#include <stdint.h>

static _Thread_local _Alignas(256) int zeroed;
static _Thread_local int seven = 7;

int main(void) {
    int *volatile address = &zeroed;
    CHECK((uintptr_t)address % 256 == 0 && *address == 0);
    CHECK(seven == 7 && toupper('a' + *address) == 'A');
}
