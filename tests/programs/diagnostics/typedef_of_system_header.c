// flags: -std=c99 -pedantic
// levels: -O0
#include <stddef.h>

typedef __SIZE_TYPE__ size_t;
typedef int own;
typedef int own; // warning: redefining a typedef

int main(void) { return 0; }
