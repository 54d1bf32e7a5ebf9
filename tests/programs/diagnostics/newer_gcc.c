// flags: -fgnuc-version=14
int *f(void) {
    undeclared(); // error: implicit declaration
    return 1; // error: pointer
}
