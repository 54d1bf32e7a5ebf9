/* The compiler's <limits.h> has the rest. */

#include <__system.h>

#define MB_LEN_MAX __PER_SYSTEM(16, 5)
