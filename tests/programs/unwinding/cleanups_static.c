// targets: linux aarch64 riscv64
// levels: -O2
// flags: -fexceptions -pthread -static
/* The same through Gantry's own unwinder. */
#include "cleanups.c"
