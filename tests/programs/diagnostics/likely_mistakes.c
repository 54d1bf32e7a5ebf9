// flags: -Wall -Wextra
// levels: -O2
/* Valid code that is likely wrong. The functions and objects named `quiet` hold what must not be warned about. */
#include <stdlib.h>
#include <string.h>

enum colour { RED, GREEN };
enum shape { ROUND, SQUARE };
struct point { int x, y; };
struct line { struct point from, to; };
void act(void) {}
void set(int *place) { *place = 1; }

static const int lonely = 1; // warning: 'lonely' is defined but not used
const int constant(void); // warning: qualifiers on a function's result are ignored
struct line flat = {1, 2, 3, 4}; // warning: missing braces around the initializer of 'struct point'
struct point half = {1}; // warning: member 'y' of 'struct point' has no initializer
struct line quiet_lines[] = {{.to = {1, 2}}, {{1, 2}, {0}}, {}}, quiet_line = {0};

int uninitialized(int n) {
    typedef int idle; // warning: the typedef 'idle' is not used
    int never, later, array[2] = {n, n};
    n += never; // warning: 'never' is used uninitialized
    later = array[2]; // warning: the subscript 2 is outside the bounds of 'int
    return later + n;
}

int quiet_uninitialized(int n) {
    typedef int used;
    used assigned, escaped, maybe, array[2] = {n, n}, *end = &array[2];
    set(&escaped);
    assigned = escaped + sizeof maybe;
    if (n) maybe = 1;
    return n ? maybe + end[-1] : assigned;
}

int quiet_folded(void) {
    int any;
    return any ? 1 : 1;
}

int falls(int n) {
    switch (n) {
    case 0: act(); // warning: this statement may fall
    case 1: if (n) break; // warning: this statement may fall
    default: act();
    }
    return n;
}

int quiet_falls(int n) {
    switch (n) {
    case 0:
    case 1: act(); __attribute__((fallthrough));
    case 2: act(); /* FALLTHRU */
    case 3: if (n) { act(); [[fallthrough]]; } else return 1;
    case 4: act(); // Falls through.
    case 5: abort();
    case 6: { act(); break; }
    case 7: if (n || 1) return 1;
    case 8: act();
    default: break;
    }
    return n;
}

int tests(unsigned u, unsigned char byte, _Bool flag, enum colour colour, char *text, struct point *point) {
    int n = 0;
    n += u >= 0; // warning: always true, by the range of 'unsigned int'
    n += byte == 256; // warning: always false, by the range of 'unsigned char'
    n += flag == 2; // warning: the comparison of a truth value with 2 is always false
    n += colour == SQUARE; // warning: comparison between 'enum colour' and 'enum shape'
    colour = ROUND; // warning: implicit conversion from 'enum shape' to 'enum colour'
    n += text == "text"; // warning: comparison with a string literal
    n += act ? 1 : 2; // warning: the address of 'act' is never null
    n += &u == NULL; // warning: the address of 'u' is never null
    memset(point, 0, sizeof point); // warning: the size of the pointer 'point'
    n = n++ + 1; // warning: the operation on 'n' may be undefined
    text[u] = u++; // warning: the operation on 'u' may be undefined
    if (n) // warning: the 'else' belongs to the inner 'if'
        if (u) act(); else n++;
    if (n) // warning: does not guard the statement
        act();
        act();
    return n + colour;
}

#define IN_RANGE(x) ((x) >= 0 && (x) < 10)

int quiet_tests(unsigned u, unsigned char byte, _Bool flag, enum colour colour, struct point *point) {
    int n = IN_RANGE(u) + (u > 0) + (byte == 255) + (flag == 1) + (colour >= RED) + ((int)colour == (int)SQUARE);
    struct { enum colour small : 4; } bits = {ROUND};
    bits.small = SQUARE;
    n += bits.small;
    const int limit = 4;
    n += (u < limit) + !(void *)colour;
    colour = (enum colour)ROUND;
    memset(point, 0, sizeof *point);
    n = (n++, n) + (u++ && u);
    if (n)
        act();
#if 1
        act();
#endif
    while (u--)
        if (n) act();
    return n + colour;
}

int main(void) {}

enum quiet_extension { AFTER = GREEN, LATER, LAST = LATER > GREEN ? LATER : GREEN };
static inline int quiet_unemitted(void) { int never; return never; }

int quiet_idioms(void (*fatal)(int), char *bytes, int n) {
    unsigned cleared;
    char *copy;
    cleared &= 0;
    memcpy(&copy, bytes, sizeof bytes);
    switch (n) {
    case 0: fatal(1);
    case 1: n += *copy;
    }
    return n + cleared;
}
