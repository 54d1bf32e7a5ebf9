// targets: linux windows
// flags: -march=x86-64-v3
#include "vectors.c"
