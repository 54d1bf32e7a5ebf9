/* The constraints on declarations, types and initializers. */
typedef unsigned long length;
struct opaque;
struct pair { int a, b; };
int variable;

lenght a1; // error: unknown type name 'lenght'; did you mean 'length'?
pair a2; // error: did you mean 'struct pair'?
uint32_t a3; // error: it is declared in <stdint.h>
long char a4; // error: invalid combination of type specifiers
unsigned float a5; // error: invalid combination of type specifiers
long long long a6; // error: invalid combination of type specifiers
static extern int a7; // error: only one storage class
auto int a8; // error: cannot be 'auto' at file scope
restrict int a9; // error: 'restrict' needs a pointer
_Atomic(const int) a10; // error: applied to the qualified type
_BitInt(129) a11; // error: must be from 1 to 128
_Alignas(3) int a12; // error: not a positive power of 2
_Alignas(1) int a13; // error: cannot reduce the alignment
typedef _Alignas(8) int a14; // error: cannot be applied to a typedef
struct opaque a15; // error: 'a15' has the incomplete type 'struct opaque'
int a16[-1]; // error: the size of array 'a16' is negative
int a17[1.0]; // error: is not an integer
int a18[variable]; // error: is not constant, at file scope
int a19[1LL << 62]; // error: is too large
int a20[2][]; // error: incomplete element type
int a21[2](void); // error: an array of functions
int a22(void)[2]; // error: a function returning an array
int a23[static 2]; // error: only a parameter's first '[]'
int a24(void, int); // error: 'void' must be the only parameter
int a25(int x, int x); // error: redefinition of 'x'
int a26(static int x); // error: 'register'
int a27(...); // error: requires a named parameter
typedef int a28 = 1; // error: is initialized, but is not an object
typedef int a29 __attribute__((vector_size(12))); // error: must be a power of 2
int a30(void) __attribute__((alias("absent"))); // error: which this file does not define
static int a31 __attribute__((weak)); // error: must have external linkage
void a32(void) __attribute__((interrupt)); // error: the 'interrupt' attribute is not supported
_Static_assert(sizeof(int) == 2, "small"); // error: static assertion failed: small

int b1;
long b1; // error: conflicting types for 'b1': 'long' and 'int'
int b2 = 1;
int b2 = 2; // error: redefinition of 'b2'
int b3(void);
static int b3(void); // error: a static declaration of 'b3' follows a non-static one
static int b4;
int b4; // error: a non-static declaration
typedef int b5;
int b5; // error: redeclared as a different kind of symbol
typedef long b5_again;
typedef int b5_again; // error: conflicting types
int b6(char);
int b6(); // error: conflicting types
void b7(void) {}
void b7(void) {} // error: redefinition of 'b7'
_Thread_local int b8;
extern int b8; // error: both with and without thread storage
int b9(int *);
int b9(p) long p; { return 0; } // error: does not match the earlier prototype
int b10(p) int q; int p; { return 0; } // error: 'q' is not in the list of parameters
struct opaque b11(void) {} // error: the result of 'b11' has the incomplete type
void b12(struct opaque o) {} // error: parameter 'o' has the incomplete type
void b13(int a[*]) {} // error: '[*]' is not allowed in a function definition

struct pair { int c; }; // error: redefinition of 'struct pair'
union pair *c1; // error: 'pair' is not a tag of 'union'
struct members {
    int same;
    struct { int same; }; // error: duplicate member 'same'
    struct members self; // error: has the incomplete type
    int function(void); // error: is declared as a function
    static int shared; // error: cannot have a storage class
    int wide : 33; // error: is wider than its type
    int negative : -1; // error: has a negative width
    int empty : 0; // error: has zero width
    float real : 2; // error: has the invalid type
    int unknown : variable; // error: is not an integer constant
    int flexible[]; // error: not at the end of the struct
    int last;
};
enum colour { RED, RED }; // error: redefinition of 'RED'
enum colour { BLUE }; // error: redefinition of 'enum colour'
enum { HALF = 0.5 }; // error: is not an integer constant
enum : unsigned char { LAST = 255, BEYOND }; // error: outside the range of its underlying type

int d1 = variable; // error: initializer element is not constant
int d2 = (int)(long long)&variable; // error: initializer element is not constant
int *d3 = &b8; // error: initializer element is not constant
int d4[2] = 1; // error: it needs a list in braces
int d5[2] = { [2] = 1 }; // error: outside the bounds
int d6[2] = { .a = 1 }; // error: not a struct or union
struct pair d7 = { .c = 1 }; // error: has no member named 'c'
struct pair d8 = { [0] = 1 }; // error: an array designator cannot be applied
int d9[] = "text"; // error: cannot be initialized from a string
int d10[1] = { 1, 2 }; // warning: excess elements
char d11[2] = "abc"; // warning: the string is too long
int d12 = ({ 1; }); // error: only inside a function

void block(int n) {
    int n; // error: redefinition of 'n'
    int unsized[]; // error: has the incomplete type
    void nothing; // error: has the incomplete type 'void'
    extern int outside = 1; // error: both 'extern' and an initializer
    _Thread_local int local; // error: must be 'static' or 'extern'
    static int sized[variable]; // error: must have a constant size
    extern int (*linked)[variable]; // error: cannot be variably modified
    int filled[variable] = { 1 }; // error: can be initialized only by '{}'
    static int hidden(void); // error: invalid storage class
    static struct { int a[variable]; } s; // error: must have a constant size
    struct { int a, b[]; } f = { 1, { 2 } }; // error: only a static object's flexible array member
    __auto_type deduced; // error: needs a plain name and an initializer
    int nested(void) { return n; } // error: a pointer to the nested function 'nested' is not supported
    int (*escaped)(void) = nested;
}
