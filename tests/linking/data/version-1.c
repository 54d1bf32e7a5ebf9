/* Some of each kind of thing that a stored module holds. */
int printf(const char *, ...);

typedef int Lanes __attribute__((vector_size(16)));
struct big { long words[4]; enum { ODD, EVEN } kind; };
_Thread_local int calls;
_Atomic int shared = 2;
const char *const names[] = { "zero", "one" };

__attribute__((noinline)) long first(struct big big) { return big.words[calls++] + big.kind; }
long (*volatile pointer)(struct big) = first;
static inline double half(double x) { return x < 0.5f ? x : x / 2; }

int choose(int x, int *restrict to, const int *restrict from) {
    switch (x) {
    case 0: return printf("zero ");
    case 1: return *to = *from;
    case 2: __builtin_trap();
    case 3: return shared++;
    case 4: return __builtin_expect(*from, 0) ? 7 : *to;
    }
    return -x;
}

int main(int count, char **words) {
    volatile Lanes lanes = { 1, 2, 3, count };
    Lanes turned = __builtin_shuffle(lanes, (Lanes){ 3, 2, 1, 0 }) * (Lanes){ 2, 3, 4, 5 };
    int to = 0, from = 9, total = 0;
    for (int i = count; i < 6; i += 2) total += choose(i, &to, &from);
    printf("%ld %g %d %d %s %d\n", pointer((struct big){ { 5, 6 }, EVEN }), half(count), turned[1], total, names[count], to);
}
