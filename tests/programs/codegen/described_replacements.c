// A variable may be described by a value that the code generator replaces, such as a quotient.
// flags: -g
// levels: -O2
#include <string.h>

static __attribute__((noinline)) void observe(volatile char *bytes) { bytes[0]++; }

__attribute__((noinline)) unsigned tenth(char *to, const char *from, unsigned number) {
    unsigned quotient = number / 10;
    char local[32] = {1, 2, 3};
    memmove(to, from, 16);
    observe(local);
    return quotient + local[0];
}

int main(void) {
    char bytes[32] = {5};
    return tenth(bytes + 1, bytes, 123) != 14 || bytes[1] != 5;
}
