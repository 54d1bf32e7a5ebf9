// flags: -Wall
// targets: linux
#define // error: no macro name given
#define 1 // error: macro names must be identifiers
#define defined // error: cannot be used as a macro name
#define A(x, x) // error: duplicate macro parameter
#define B(x y) // error: expected ')'
#define C(..., x) // error: expected ')'
#define D(x) #y // error: not followed by a macro parameter
#define E ## x // error: either end
#define F(x) x ## // error: either end
#define G(...) __VA_OPT__(x // error: unterminated __VA_OPT__
#define H __VA_ARGS__ // warning: can only appear
#define I+ // warning: missing white space
#define SAME(a) (a + 1)
#define SAME(a)  (a  +  1)
#define SAME(a) (a+1) // warning: "SAME" redefined
#undef SAME extra // warning: extra tokens
#define PAIR(a, b)
#define JOIN(a, b) a##b
int PAIR(int); // error: requires 2 arguments, but only 1 given
int joined = 1 JOIN(+, -) 1; // error: does not give a valid preprocessing token
#if // error: expected a value
#elif 1 2 // error: missing binary operator
#elif (1 // error: expected ')'
#elif 1.0 // error: floating constant
#elif 09 // error: invalid digit
#elif 1 % 0 // error: division by zero
#elif defined 1 // error: requires an identifier
#elif 0x7fffffffffffffff + 1 // warning: integer overflow
#else
#else // error: #else after #else
#endif label // warning: extra tokens
#endif // error: #endif without #if
#inclde <stdio.h> // error: did you mean #include?
#include stdio // error: expected "FILENAME"
#line x // error: is not a line number
#error it is  wrong // error: #error it is wrong
#warning take care // warning: #warning take care
#pragma GCC error "refused" // error: refused
#pragma GCC poison banned
int banned; // error: poisoned "banned"
int stray @; // error: stray '@'
