/* The checks that `undefined` leaves out. */
volatile double big = 3e10, zero, minus_one = -1, just_below = -0.9, edge = 2147483647.5, below = -2147483649.0;
volatile float single = 1e20f;
volatile long double extended = 1e30L;
volatile long sink;
volatile double real;
volatile int four = 4;
struct tail { int count; int items[1]; };
struct flexible { int count; int items[]; };
struct none { int count; int items[0]; };
int buffer[16];

static int give(void) { return big; }

int main(void) {
    sink = (int)big;
    sink = (unsigned)minus_one;
    sink = (unsigned)just_below;
    sink = (int)edge;
    sink = (int)below;
    sink = (int)(below + 1);
    sink = (long long)(zero - 0x1p63) ^ (long long)(zero - 0x1p63L - 0.5L);
    sink = (unsigned char)(big / 1e8);
    sink = single;
    sink = (unsigned long long)extended;
    sink = (_Bool)big;
    int initialized = big;
    sink = initialized;
    initialized = four;
    initialized += big;
    sink = initialized;
    sink = give();
    sink = (short)1e9;
    real = big / zero;
    real = single / (float)zero;
    sink = (int)(zero / zero);
    sink = (int)(big / zero);
    _Complex double both = big;
    sink = (int)(both * 2);
    sink = (int)(both / 1e3);
    struct tail *volatile tail = (void *)buffer;
    sink = tail->items[four];
    sink = ((struct flexible *)tail)->items[four];
    sink = ((struct none *)tail)->items[four];
}
