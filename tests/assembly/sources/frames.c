/* Frames of each shape, which call one another and at last `unwind`. */
#define OPAQUE __attribute__((noipa))

void unwind(void);
volatile long long numbers[8];
volatile double reals[10];
volatile int length = 100;

OPAQUE static void use(void *pointer) { (void)pointer; }

/* Keeps values in every register that a callee must save. */
OPAQUE static void crowded(void) {
    long long a = numbers[0], b = numbers[1], c = numbers[2], d = numbers[3];
    long long e = numbers[4], f = numbers[5], g = numbers[6], h = numbers[7];
    double p = reals[0], q = reals[1], r = reals[2], s = reals[3], t = reals[4];
    double u = reals[5], v = reals[6], w = reals[7], x = reals[8], y = reals[9];
    if (a == 1) return;
    unwind();
    numbers[0] = a, numbers[1] = b, numbers[2] = c, numbers[3] = d;
    numbers[4] = e, numbers[5] = f, numbers[6] = g, numbers[7] = h;
    reals[0] = p, reals[1] = q, reals[2] = r, reals[3] = s, reals[4] = t;
    reals[5] = u, reals[6] = v, reals[7] = w, reals[8] = x, reals[9] = y;
}

OPAQUE static void large(void) {
    char buffer[600000];
    double kept = reals[0];
    crowded();
    use(buffer);
    reals[0] = kept;
}

OPAQUE static void growing(void) {
    char array[length];
    long long kept = numbers[0];
    double real = reals[0];
    use(__builtin_alloca(length * 100));
    large();
    use(array);
    numbers[0] = kept, reals[0] = real;
}

OPAQUE static void aligned(void) {
    _Alignas(256) char block[8];
    growing();
    use(block);
}

OPAQUE static void variadic(int count, ...) {
    __builtin_va_list arguments;
    __builtin_va_start(arguments, count);
    aligned();
    numbers[0] = __builtin_va_arg(arguments, int);
    __builtin_va_end(arguments);
}

void outermost(void) {
    variadic(8, 1, 2, 3, 4, 5, 6, 7, 8);
    numbers[1] = 0;
}
