// targets: windows
// levels: -O0 -O2
/* MinGW's __try1 adds a handler to its function by inline assembly. */
#include "check.h"
#include <windows.h>

static volatile int steps;
static volatile int *volatile nowhere;

__attribute__((used)) long take(EXCEPTION_POINTERS *pointers) {
    steps += pointers->ExceptionRecord->ExceptionCode == EXCEPTION_ACCESS_VIOLATION;
    return EXCEPTION_EXECUTE_HANDLER;
}

__attribute__((noipa)) static void guarded(void) {
    __try1(take) {
        steps += *nowhere + 100;
    }
    __except1 {
        steps += 10;
    }
}

int main(void) {
    guarded();
    CHECK(steps == 11);
}
