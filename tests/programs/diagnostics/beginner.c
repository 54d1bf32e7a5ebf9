// levels: -O0 -O2
// stdout: x 2.0
/* A library function that is called without its header still gets its true prototype. */
static limit = 4; // warning: the type defaults to 'int'

int main() {
    char *text = malloc(limit); // warning: the library function 'malloc'; it is declared in <stdlib.h>
    strcpy(text, "x"); // warning: <string.h>
    printf("%s %.1f\n", text, fabs(-2)); // warning: 'printf' // warning: 'fabs'
}
