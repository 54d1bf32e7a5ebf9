// plugin: ../@PLUGIN@
// run:
#include <stdio.h>

int scale(int x) { return x * 9; }

int main(void) {
    printf("%d\n", scale(5));
    return 0;
}
