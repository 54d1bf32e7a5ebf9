#include "greet.h"
#include <stdio.h>
#include <string.h>

int main(void) {
    char text[32];
    int length = greet(text, sizeof text, "builds");
    puts(text);
    return length != 13 || strcmp(text, "Hello, builds") != 0;
}
