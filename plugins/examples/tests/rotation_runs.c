// plugin: ../peephole.c
// flags: -O1 --passes=peephole
// run:
#include <stdio.h>

unsigned rotate(unsigned x) { return x << 8 | x >> 24; }

int main(void) {
    printf("%x\n", rotate(0x12345678));
}
