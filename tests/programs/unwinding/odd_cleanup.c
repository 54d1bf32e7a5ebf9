// targets: linux
// flags: -fexceptions
struct large { char bytes[100]; } finish(int *);
void f(void) { __attribute__((cleanup(finish))) int n = 0; } // error: a cleanup function must
