// flags: -std=gnu89
// targets: linux
// levels: -O2
/* Old programs and configure scripts get these wrong, and GCC has no prototype to object with. */
char fopen(void);

void never_called(void) {
    fopen();
    strtol();
    remove(1, 2);
}

int main(void) { return *strerror(0) == 0 || atoi("12") != 12; }
