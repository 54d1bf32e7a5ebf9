/* Notes what runs, in order, as letters. */
#include "check.h"
#include <string.h>

static char logged[256];
static volatile int log_length;

static void note(char letter) { logged[log_length++] = letter; }

static int took(const char *expected) {
    logged[log_length] = 0;
    log_length = 0;
    return strcmp(logged, expected) == 0 || (printf("got '%s'\n", logged), 0);
}
