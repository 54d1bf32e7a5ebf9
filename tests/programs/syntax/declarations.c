/* Declarators, scopes and the types that expressions have. */
#include "check.h"
#include <stddef.h>

#define HAS_TYPE(expression, ...) _Static_assert(__builtin_types_compatible_p(__typeof__(expression), __VA_ARGS__), #expression)

typedef int T;
typedef int Row[3];
int (*(*table[2])(int))[3], (((parenthesized)));
int takes_function(int(T)), takes_abstract(int(*)[3], int(), Row);
extern int completed[];
int completed[5], tentative, tentative;
int refined(), refined(int (*)[], long), refined(int (*)[2], long);
const Row constant_row;
struct bits { unsigned narrow : 3, full : 32; unsigned long long wide : 40; _Bool flag : 1; } bits;
enum positive { ONE = 1 };
enum negative { MINUS = -1 };
enum large { LARGE = 0x100000000, SMALL = 1 };

HAS_TYPE(*table[0](0), Row);
HAS_TYPE(takes_function, int(int (*)(int)));
HAS_TYPE(takes_abstract, int(Row *, int (*)(), int *));
HAS_TYPE(&constant_row[0], const int *);
HAS_TYPE(bits.narrow + 0, int);
HAS_TYPE(bits.full + 0, unsigned);
HAS_TYPE((unsigned)bits.narrow + 0, unsigned);
HAS_TYPE((0, bits.narrow) + 0, int);
HAS_TYPE((enum positive)0, unsigned);
HAS_TYPE((enum negative)0, int);
HAS_TYPE(SMALL, int);
HAS_TYPE(1 ? (const char *)0 : (volatile void *)1, const volatile void *);
HAS_TYPE(1 ? (char *)0 : (void *)0, char *);
HAS_TYPE(1 ? 'a' : 1.0f, float);
HAS_TYPE((char)1 << 1LL, int);
HAS_TYPE(1.0f * 2.0iL, _Complex long double);
HAS_TYPE(&completed[1] - completed, ptrdiff_t);
HAS_TYPE(L"a" "b", wchar_t[3]);
_Static_assert(sizeof completed == 5 * sizeof(int) && sizeof LARGE == 8, "");
_Static_assert(!__builtin_types_compatible_p(__typeof__(refined), int(int (*)[3], long)), "the composite type is kept");
_Static_assert((size_t) & ((struct { char c; int i[4]; } *)0)->i[2] == 12, "");

static int shadowing(int x) {
    T T = sizeof(T);
    {
        typedef char T;
        struct T { T T; } value = { 1 };
        goto T;
    T:
        x += sizeof(T) + value.T;
    }
    if (sizeof(enum { T = 10 })) x += T;
    return x + T;
}

static int tag_scopes(void) {
    struct node { char outer[1]; };
    {
        struct node;
        struct node *inner;
        struct node { char inner[7]; };
        return sizeof *inner;
    }
}

static double old_style(c, f, row, n) float f; char c; int n; int row[][n]; { return c + f + sizeof *row; }

static int calls;
static int next(void) { return ++calls; }

static size_t variable_lengths(int n, int matrix[n][n + 1]) {
    typedef char Fixed[n++];
    n = 100;
    CHECK(sizeof(Fixed) == 2 && sizeof *matrix == 3 * sizeof(int) && &matrix[1][0] - *matrix == 3);
    CHECK(sizeof(int[next()]) == sizeof(int) && calls == 1);
    CHECK(sizeof(int (*)[next()]) == sizeof(void *) && _Alignof(int[next()]) == 4 && calls == 1);
    __typeof__(matrix[next() * 0]) row;
    CHECK(calls == 2 && sizeof row == sizeof *matrix);
    return sizeof *(char (*)[next()])0;
}

static void (__attribute__((noreturn)) *stopper(void))(void) { return abort; }

typedef union { int *number; const char *text; } Either __attribute__((transparent_union));
static int first_byte(Either either) { return *either.text; }
typedef unsigned Byte __attribute__((mode(QI)));
typedef float Pair __attribute__((mode(V2SF)));

#pragma pack(push, outer, 2)
#pragma pack(push, 1)
struct one { char c; int i; };
#pragma pack(pop)
struct two { char c; int i; };
#pragma pack(push, 1)
#pragma pack(pop, outer)
struct four { char c; int i; };
_Static_assert(sizeof(struct one) == 5 && sizeof(struct two) == 6 && sizeof(struct four) == 8, "");
_Static_assert(sizeof(Byte) == 1 && (Byte)-1 > 0 && sizeof(Pair) == 8, "");

int main(void) {
    int matrix[2][3];
    CHECK(shadowing(0) == 16);
    CHECK(tag_scopes() == 7 && stopper() == abort);
    CHECK(old_style(257, 0.5, matrix, 3) == 13.5);
    CHECK(variable_lengths(2, matrix) == 3);
    CHECK(first_byte("a") == 'a' && first_byte(&calls) == 3);
    bits.wide = 0xffffffffff;
    CHECK(bits.narrow - 1 < 0 && bits.wide + 1 == 0 && ({ bits.narrow; }) - 1 < 0);
    CHECK(strcmp(__func__, "main") == 0 && __func__ == __func__);
    return 0;
}
