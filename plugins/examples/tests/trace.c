// plugin: ../trace_calls.c
// flags: -O2 -Rpass=trace -Rpass-missed=trace -Rpass-analysis=trace
// run:
static int square(int x) { return x * x; }
static int distance(int x, int y) { return x > y ? square(x - y) : square(y - x); }

int main(void) {
    return distance(2, 5) != square(3);
}
