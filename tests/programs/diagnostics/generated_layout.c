// flags: -Wall
// levels: -O0
/* After a line directive in any file, GCC says nothing of indentation. */
#include "support/generated.h"

int main(int count, char **words) {
    if (count > 5) return 1; return 0;
}
