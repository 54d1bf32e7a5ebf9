// flags: -Wall -Wextra -Wformat-security
// levels: -O0
/* The everyday warnings. The functions named `quiet` hold what must not be warned about. */
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#pragma unheard_of // warning: ignoring '#pragma unheard_of'

enum colour { RED, GREEN, BLUE };
static int unused_object; // warning: 'unused_object' is defined but not used
static void unused_function(void) {} // warning: 'unused_function' is defined but not used
static inline void quiet_inline(void) {}
static const int quiet_constant = 1;
int old(void) __attribute__((deprecated("use another")));
int old(void) { return 0; }
__attribute__((warn_unused_result)) int precious(void) { return 0; }
__attribute__((format(printf, 2, 3))) void report(int level, const char *format, ...) { (void)level, (void)format; }
int decorated __attribute__((sparkly)); // warning: ignoring the unknown attribute 'sparkly'

void unused(int parameter, int array[4]) { // warning: unused parameter 'parameter'
    int variable; // warning: unused variable 'variable'
    int written[2]; // warning: variable 'written' is set but not used
    written[0] = sizeof array; // warning: 'sizeof' of the array parameter 'array'
    *array == 1; // warning: the value computed is not used
    precious(); // warning: the result of 'precious' is ignored
    old(); // warning: 'old' is deprecated: use another
label:; // warning: label 'label' is defined but not used
}

void quiet_unused(int cast, int marked __attribute__((unused)), int *out, volatile int *port) {
    int measured, chained, *alias = out;
    (void)cast;
    *alias = chained = sizeof measured;
    *port;
}

int missing_return(int x) {
    if (x) return 1;
} // warning: control reaches the end of a non-void function

int wrong_returns(int x) {
    if (x) return; // warning: 'return' with no value
    return 0;
}

int quiet_returns(int x) {
    switch (x) {
    case 0: return 1;
    case 1: for (;;) {}
    case 2: while (1) { if (x) return 2; }
    default: if (x > 5) abort(); else do { exit(1); } while (0);
    }
}

int quiet_unreachable(int x) {
    if (x) return 1;
    __builtin_unreachable();
}

int *pointers(int *p, const char *text, unsigned char *bytes, long long *wide, char c) {
    int local = 0;
    char *s = text; // warning: discards the 'const' qualifier
    s = bytes; // warning: differ in signedness
    p = wide; // warning: incompatible pointer types
    p = 1; // warning: makes a pointer from an integer
    local = p; // warning: makes an integer from a pointer
    local = p == wide; // warning: comparison of distinct pointer types
    local = p == 1; // warning: comparison between a pointer and an integer
    local = (int)s; // warning: cast from a pointer to an integer of different size
    p = (int *)local; // warning: cast to a pointer from an integer of different size
    p[c] = 0; // warning: the array subscript has type 'char'
    return &local; // warning: returns the address of a local variable
}

int numbers(int i, unsigned u, enum colour colour) {
    char c = 300; // warning: changes the value from 300 to 44
    i += i < u; // warning: different signedness: 'int' and 'unsigned int'
    i += i / 0; // warning: division by zero
    i += i << 32; // warning: the shift count is not below the width
    i += 2147483647 + 1; // warning: integer overflow
    i += i & u == 1; // warning: suggest parentheses around '==' within '&'
    i += i && u || c; // warning: suggest parentheses around '&&' within '||'
    i += 'ab'; // warning: multi-character
    if (i = c) // warning: an assignment used as a condition
        ; // warning: empty body
    switch (colour) { // warning: the enumeration value 'BLUE' is not handled
    case RED:
    case GREEN: break;
    }
    return i;
}

int quiet_numbers(int i, unsigned u, unsigned char byte, size_t size) {
    unsigned char mask = ~0x40, all = -1;
    if ((i = mask + all)) return sizeof(long) > 99 ? i << 70 : 0 && i / 0;
    return byte < u && (i & 255) < size && u > 0 && i == 5u && (i > 0) < u && byte * 2 + 1 < size;
}

void formats(int i, long l, size_t size, char *s, float f) {
    printf("%d", l); // warning: format '%d' expects 'int', but argument 2 has type 'long'
    printf("%s", i); // warning: expects 'char *'
    printf("%d", size); // warning: 'size_t' (aka
    printf("%*d", l, i); // warning: argument 2 has type 'long'
    printf("%d %d", i); // warning: has no matching argument
    printf("%d", i, i); // warning: too many arguments for the format
    printf("%y"); // warning: unknown conversion 'y'
    printf(s); // warning: the format is not a string literal
    scanf("%d", i); // warning: expects 'int *'
    scanf("%lf", &f); // warning: expects 'double *'
    report(0, "%f", i); // warning: argument 3 has type 'int'
}

void quiet_formats(unsigned u, short h, int64_t big, size_t size, char *s, float f, enum colour colour) {
    printf("%d %hx %-+8.3f %zu %jd %p %5.*s %c%% %u", u, h, f, size, big, s, 2, s, *s, colour);
    printf("%2$s %1$d", h, s);
    sscanf(s, "%u %*d %hd %9[^]x] %f", &u, &h, s, &f);
}

int main(void) { return quiet_constant - 1; }
