// A variable in a named register is an ordinary one until assembly uses it.
#include "../check.h"

#if defined __x86_64__
#define REGISTER "r12"
#elif defined __aarch64__
#define REGISTER "x20"
#else
#define REGISTER "s2"
#endif

int main(void) {
    register long kept __asm__(REGISTER);
    kept = sizeof kept;
    kept += 2;
    CHECK(kept == sizeof(long) + 2);
}
