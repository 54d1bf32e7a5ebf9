/* The constraints on expressions. Every fault is reported once, and checking goes on after it. */
struct point { int x, y; unsigned flag : 1; const int id; };
struct other { int x; };
struct opaque;
typedef int v4 __attribute__((vector_size(16)));
typedef float f4 __attribute__((vector_size(16)));
int counter, table[4], two(int, int);
void nothing(void);
struct opaque make(void);

void names(struct point p, struct point *q) {
    countr = 1; // error: 'countr' undeclared; did you mean 'counter'?
    countr++;
    nothnig(); // warning: implicit declaration of function 'nothnig'; did you mean 'nothing'?
    q = NULL; // error: 'NULL' undeclared; it is declared in <stddef.h>
    p.flags = 1; // error: 'struct point' has no member named 'flags'; did you mean 'flag'?
    q.x = 1; // error: did you mean '->'?
    p->x = 1; // error: did you mean '.'?
    counter.x = 1; // error: not a struct or union
    __builtin_no_such_thing(); // error: the builtin '__builtin_no_such_thing' is not supported
}

void places(struct point p, const struct other *q, struct opaque *o, register int r) {
    const int fixed = 1;
    1 = 2; // error: not an lvalue
    (int)counter = 2; // error: not an lvalue
    -counter += 1; // error: not an lvalue
    two(1, 2)++; // error: increment of something that is not an lvalue
    fixed = 2; // error: assignment of the read-only variable 'fixed'
    q->x--; // error: decrement of the read-only member 'x'
    p = p; // error: which has a read-only member
    table = 0; // error: the array type 'int[4]'
    two = 0; // error: not an lvalue
    *o = *o; // error: incomplete type 'struct opaque'
    (void)&1; // error: cannot take the address of a value
    (void)&p.flag; // error: cannot take the address of a bit-field
    (void)&r; // error: the register variable 'r'
    (void)sizeof p.flag; // error: 'sizeof' applied to a bit-field
    (void)sizeof(struct opaque); // error: 'sizeof' applied to the incomplete type
    (void)_Alignof(struct opaque); // error: '_Alignof' applied to the incomplete type
}

void operands(struct other s, int *p, long *q, double d, struct opaque *o, v4 v, f4 f, _Complex double z) {
    (void)(s + 1); // error: invalid operands to binary '+' ('struct other' and 'int')
    (void)(p + p); // error: invalid operands to binary '+'
    (void)(p - q); // error: invalid operands to binary '-'
    (void)(p * 2); // error: invalid operands to binary '*'
    (void)(d % 2); // error: invalid operands to binary '%'
    (void)(1 << d); // error: invalid operands to binary '<<'
    (void)(p < d); // error: invalid operands to binary '<'
    (void)(s == s); // error: invalid operands to binary '=='
    (void)(z < z); // error: invalid operands to binary '<'
    (void)(v + f); // error: invalid operands to binary '+'
    (void)(f & f); // error: invalid operands to binary '&'
    (void)(o + 1); // error: arithmetic on a pointer to the incomplete type
    (void)~d; // error: invalid operand to unary '~'
    (void)-p; // error: invalid operand to unary '-'
    (void)!s; // error: invalid operand to unary '!'
    (void)*d; // error: invalid operand to unary '*'
    (void)(s && 1); // error: where a scalar is required
    (void)(d ? s : 1); // error: type mismatch in a conditional expression
    (void)d[0]; // error: cannot be subscripted
    (void)p[d]; // error: not an integer
    s++; // error: cannot increment
    (void)(int)s; // error: cannot cast 'struct other' to 'int'
    (void)(double)p; // error: cannot cast
    (void)(int *)d; // error: cannot cast
    (void)(struct other)1; // error: cannot cast
    (void)(int[2])p; // error: cannot cast
    (void)(v4)1; // error: cannot cast
    s = 1; // error: incompatible types when assigning to 'struct other' from 'int'
    d = p; // error: incompatible types
    v = f; // error: incompatible types
    counter = nothing(); // error: a 'void' value is not ignored
}

void calls(struct other s, int (*pointer)(int), ...) {
    __builtin_va_list list;
    two(1); // error: too few arguments to 'two': expected 2, have 1
    pointer(1, 2); // error: too many arguments
    two(1, s); // error: passing 'struct other' as argument 2 of 'two'
    counter(); // error: is not a function
    make(); // error: result has the incomplete type
    calls(s, 0, nothing()); // error: an argument cannot have type 'void'
    __builtin_va_arg(counter, int); // error: a 'va_list' is needed here
    __builtin_va_arg(list, struct opaque); // error: cannot read the type
    __builtin_clz(); // error: too few arguments
    __builtin_add_overflow(1, 2.0, &counter); // error: needs an integer
    __builtin_prefetch(&s, counter); // error: is not an integer constant
    __atomic_load_n(&s, 0); // error: needs a pointer to an integer or a pointer
    __builtin_isnan(1); // error: needs a real floating value
    (void)__builtin_expect; // error: can only be called
    _Generic(1.0, int: 1); // error: no association for the type 'double'
    (void)_Generic(1, int: 1, signed: 2); // error: two associations compatible
    (void)_Generic(1, default: 1, default: 2); // error: duplicate 'default'
}

void fixed_arguments(int last) {
    __builtin_va_list list;
    __builtin_va_start(list, last); // error: in a function with fixed arguments
}

int literals[] = {
    09, // error: invalid digit
    1zz, // error: invalid suffix
    1.0e, // error: exponent has no digits
    0x1.8, // error: require an exponent
    1.2.3, // error: too many decimal points
    1.0dd, // error: decimal floating point is not supported
    sizeof(u"a" L"b"), // error: different prefixes
    u'\U0001F600', // error: does not fit in one code unit
};
