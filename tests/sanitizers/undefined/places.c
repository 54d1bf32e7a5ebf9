/* The column of a report depends on what takes the result, and a type's name on how it was written. */
#include <limits.h>
#include <stdbool.h>
#include <string.h>

typedef struct named { long a; struct { long in; } inner; int items[2]; struct { int anonymous; }; } named_t;
typedef unsigned char byte;
typedef int (*function)(void);
enum kind { ONLY };

volatile int most = INT_MAX, least = INT_MIN, zero;
volatile long sink;
void *volatile place;
int global;
bool truth;
_Alignas(16) char buffer[256];
struct { struct named records[2]; enum kind kinds[2]; const byte bytes[2]; function functions[2]; char rest[999]; } all;

__attribute__((noipa)) static void use(long a, int b) {}
__attribute__((noipa)) static int give(int *p) { return *p; }

int main(void) {
    int a = most, x, addressed, two = zero + 2;
    place = &addressed;
    x = a + 9; sink = x;
    int y = a + 2; sink = y;
    global = a + 3;
    addressed = a + 4;
    x = -least; sink = x;
    x = a; y = ++x; sink = y;
    use(0, a + 7);
    x = zero ? 0 : a + 8; sink = x;
    sink = (short)(most * most);
    sink = (short)(least - most);
    _Atomic int counter = most; counter += 1;
    struct { unsigned field : 31; } bits = {most}; bits.field++; sink = bits.field;
    struct { char text[two + 1]; long after; } variable; variable.after = 1; sink = variable.after;

    int *p = (int *)(buffer + 1 + zero);
    x = p[1]; sink = x;
    global = p[2];
    use(0, p[3]);
    sink = give(p);
    (void)*p;
    sink = __builtin_constant_p(a << 40);
    place = (void *)*(const char *const *)p;
    place = *(named_t **)p;
    sink = ((union some { int z; } *)p)->z;
    struct named *record = (void *)(buffer + 4 + zero);
    sink = record->inner.in;
    record->a += 1;
    sink = record->anonymous;
    use((long)record->items, 0);
    sink = (long)&((named_t *)0)->items;

    memset(&truth, 3, 1 + zero);
    bool copy = truth; sink = copy;
    sink = 1 + truth;

    sink = all.records[two].a + all.kinds[two] + all.bytes[two] + !all.functions[two];
    sink = all.kinds[(size_t)-two];
}
