__attribute__((noipa)) void stop(int value) { (void)value; }
volatile int input = 4;

static inline int inner(int doubled) {
    stop(doubled); // inner
    return input;
}

static inline int middle(int plain) {
    int lost = plain * 2;
    return inner(lost) + 1; // middle
}

int main(void) {
    int result = middle(input); // main
    return result - 5;
}
