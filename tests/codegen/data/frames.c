/* One function for each shape of frame. */
#define OPAQUE __attribute__((noinline, noipa))

#ifdef _WIN32
/* Wine's unwinder does not know an epilogue that ends in a jump to another function. */
#define END(result) ((result) + 1)
#else
#define END(result) (result)
#endif

OPAQUE static int leaf(int x) { return x + 1; }

OPAQUE static int red_zone(int x) {
    volatile int values[8] = {x};
    return values[x & 7];
}

OPAQUE static int saves_all(int x) {
    int a = leaf(x), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e), g = leaf(f), h = leaf(g);
    if (x & 1) return leaf(h) * a * b * c * d * e * f * g;
    return a + b + c + d + e + f + g + h + leaf(0);
}

OPAQUE static int returns_early(int x, int y) {
    if (x < y) return y - x;
    int first = leaf(x);
    if (first == 9) return 0;
    return first + leaf(y) + x;
}

OPAQUE static double keeps_vectors(double x) { return x * leaf(1) + (x + 1) * leaf(2); }

OPAQUE static int grows(int size, double x) {
    volatile char bytes[size];
    bytes[0] = 1;
    return leaf(bytes[0]) * x + saves_all(size);
}

OPAQUE static int large(int x) {
    volatile char bytes[20000];
    bytes[x] = 1;
    return leaf(bytes[x]) + x;
}

OPAQUE static int jumps(int (*function)(int), int x) { return END(x ? function(leaf(x) + x) : saves_all(leaf(x))); }

int run(void) {
    return red_zone(1) + returns_early(1, 2) + returns_early(3, 2) + returns_early(8, 2) + keeps_vectors(2) + grows(9000, 2)
        + large(5) + jumps(saves_all, 1) + jumps(leaf, 0);
}
