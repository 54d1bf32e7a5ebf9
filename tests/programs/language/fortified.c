/* The C library's checking wrappers forward arguments of every kind, and leave correct programs alone. */
// flags: -D_FORTIFY_SOURCE=2
// targets: linux aarch64 riscv64
// levels: -O2
#include "check.h"

int main(int argc, char **argv) {
    char text[40], copy[40];
    snprintf(text, sizeof text, "%d %d %.1f %d %d", argc, 2, 3.5, 4, 5);
    CHECK(!strcmp(strcpy(copy, text), "1 2 3.5 4 5"));
    sprintf(text, "%.2Lf %d %.1Lf", argc / 4.0L, 7, 1.5L);
    CHECK(!strcmp(memcpy(copy, text, argc + 10), "0.25 7 1.5"));
}
