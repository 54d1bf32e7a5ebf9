#pragma lab file(version 2)
#define SIDE 8
#define NEST(n) for (int i = 0; i < n; i++) _Pragma("tile -SIDE") for (int j = 0; j < n; j++)
enum { FOUR = 4 };
struct [[lab::tag]] account {
    int open, __attribute__((annotate("secret", 1 + 1))) key;
#pragma lab tag "in" bytes
    long size;
};
typedef int Meters [[lab::tag(unit, 2.5, FOUR, -sizeof(int), "a" "b")]];
#pragma lab tag
Meters distance;
__attribute__((__traced__)) void outside(int);
[[lab::tag(1)]] void f(struct account *a, int n);
[[lab::tag(1), clang::annotate("hot path")]] void f(struct account *a, __attribute__((tag(2))) int n) {
    [[lab::tag(3)]] int twice = n + a->key, many[9];
#pragma tile sizes(SIDE, 4)
    while (a->open) outside(many[twice]);
    NEST(n) outside(j);
    [[lab::tag(4)]] do outside(0); while (a->size);
    if (n) __attribute__((annotate("gnu"))) for (;;)
#pragma tile inner
        while (a->open) outside(1);
}
