// flags: -std=c99 -pedantic-errors -Wshadow -Wstrict-prototypes -Wvla -Wdeclaration-after-statement
/* Under -pedantic, extensions and the features of later standards are diagnosed, except after __extension__. */
int empty[0]; // error: ISO C does not allow arrays of zero length
struct none {}; // error: without members
struct outer { struct { int x; }; }; // error: anonymous structures and unions before C11
_Static_assert(1, ""); // error: '_Static_assert' before C11
implicit; // error: the type defaults to 'int'
int unprototyped(); // warning: is not a prototype
; // error: an extra ';'
__extension__ struct excused { int zero[0]; };
struct open { int n, rest[]; } many[2]; // error: a flexible array member within
void *erased = (void (*)(void))1; // error: between a function pointer and 'void *'
static int hidden;
inline int shared(void) { return hidden; } // error: 'hidden' is static, but the inline function

int f(int n, void *p, int *q) {
    int array[n]; // warning: a variable-length array is used
    int empty = ({ 1; }); // error: statement expressions // warning: shadows another
    p = p + 1; // error: arithmetic on a pointer to 'void'
    n = q > 0; // error: an ordered comparison of a pointer with zero
    q = n; // error: makes a pointer from an integer
    int late = n ?: 1; // error: omitting the middle operand // warning: a declaration follows a statement
    switch (n) { case 1 ... 2: break; } // error: case ranges
    return __extension__({ array[0] + late + empty; });
}
