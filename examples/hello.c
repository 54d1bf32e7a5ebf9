#include <stdio.h>

int main(void) {
    printf("Hello from Gantry, where long has %zu bytes.\n", sizeof(long));
    return 0;
}
