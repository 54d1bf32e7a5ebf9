/* The constraints on statements, and recovery from syntax errors. */
struct s { int x; } s;

int jumps(int n) {
    break; // error: 'break' is not within a loop or 'switch'
    case 1: n++; // error: not within a 'switch'
    goto finnish; // error: label 'finnish' is used but not defined; did you mean 'finish'?
    goto inside; // error: jump into the scope of a variably modified type
    goto within; // error: jump into a statement expression
    goto *n; // error: needs a pointer
    {
        int array[n];
    inside:
        n = ({ within: array[0]; });
    }
    switch (n) {
        int array[n];
    case 0: // error: jump into the scope of a variably modified type
        continue; // error: 'continue' is not within a loop
    }
    switch (n) {
    case 1:
    case 2 ... 5:
    case 4: // error: duplicate case value 4
    case n: // error: a case label is not an integer constant
    default:
    default: // error: multiple 'default' labels
        break;
    }
    switch (1.0) {} // error: not an integer
    while (s) {} // error: where a scalar is required
    for (static int i;;) {} // error: may declare only automatic variables
    __asm__("" : "r"(n)); // error: lacks '=' or '+'
    __asm__("" : "=r"(n + 1)); // error: not an lvalue
finish:
finish: // error: duplicate label 'finish'
    return s; // error: incompatible types when returning 'struct s'
}

int recovery(int n) {
    int a = 1 // error: expected ';' before 'int'
    int b = a +; // error: expected an expression before ';'
    int c[] = { 1, 2 3 }; // error: expected ',' or '}' before '3'
    if (n { a++; } else { b++; } // error: expected ')' before '{'
    for (a = 0, a < n; a++) {} // error: expected ';' before ')'
    a++;
    else a++; // error: 'else' without a previous 'if'
    if (n) int d; // error: a declaration cannot be the body of a statement
    retrun a; // error: unknown type name 'retrun'; did you mean 'return'? // error: redefinition of 'a'
    return a + b + c[0] + missing; // error: 'missing' undeclared
}

} // error: '}' has no matching '{'

struct broken {
    int a b; // error: expected ';' before 'b'
    int c;
} value = { .c = 1 };

int 5; // error: expected an identifier or '('

int unfinished(void) {
    return value.c; // error: expected '}' at the end of the input
