struct job { int id; long *out; };
struct point { int x, y; };
struct large { long a, b, c, d; };
volatile int input = 5;

__attribute__((noipa)) long *nowhere(int unused) { return 0; }
__attribute__((noipa)) void clobber(long a, long b, long c, long d) {}

__attribute__((noipa)) void finish(struct job *job, int code) {
    *(volatile long *)job->out = code; // crash
}

static inline void pass_on(struct job *job, int code) {
    const int answer = 42;
    finish(job, code + answer); // inlined
    clobber(code, 0, 0, 0);
}

__attribute__((noipa)) int work(int dead, int live, struct large copy) {
    struct job job = {4321, nowhere(0)};
    struct point split = {live + 1, 7};
    int doubled = live * 2;
    double real = 2.5;
    clobber(copy.a, 0, 0, 0);
    pass_on(&job, live); // work
    job.id = 1;
    return live + split.y;
}

int main(void) {
    int kept = input;
    return work(kept + 10, kept, (struct large){1, 2, 3, 4}) + kept; // main
}
