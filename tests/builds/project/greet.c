#include "greet.h"
#include <stdio.h>

int greet(char *to, unsigned size, const char *name) { return snprintf(to, size, "Hello, %s", name); }
