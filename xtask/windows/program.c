/* Rust reads the command line from Windows, so its main needs no start-up code. */
#include <stdlib.h>

int main(int count, char **arguments);

void mainCRTStartup(void) { exit(main(0, 0)); }
