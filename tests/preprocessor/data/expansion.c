/* Each line's tokens are compared with GCC's. */

#define EMPTY
#define SAME(x) x
#define TEXT(...) #__VA_ARGS__
#define SHOW(...) TEXT(__VA_ARGS__)
#define JOIN(a, b) a##b
#define JOIN3(a, b, c) a ## b ## c
#define LATE_JOIN(a, b) JOIN(a, b)

/* Recursion stops, and a name once painted stays so. */
#define loop loop + 1
#define ping(x) pong(x) ping
#define pong(x) ping(x) pong
#define scale(a) a * next
#define next(a) scale(a)
loop SAME(loop) SAME(SAME(loop)) ping(1)(2) scale(2)(9) SAME(SAME)(3) JOIN(lo, op) LATE_JOIN(, loop)
#define OPEN SAME(
#define DEFER(f) f EMPTY
OPEN 4) DEFER(SAME)(5) SAME(DEFER(SAME)(6)) SAME
(
7) SAME /* gap */ (8) SAME EMPTY (9)

/* Stringizing keeps exactly the spaces that count. */
TEXT() TEXT( a  b ) TEXT(a/**/b) TEXT("q\n" '\'' \ x) TEXT(a
b) TEXT(<: :> <% %> %:) TEXT(L"w" u8"x", 1e+5) SHOW(a EMPTY+b) SHOW(a+EMPTY b) SHOW(-SAME(1)) SHOW(- SAME( 1 )2)
#define AROUND(x) [x] [ x] [x ]
SHOW(AROUND()) SHOW(AROUND(a)) SHOW(AROUND( EMPTY a)) SHOW(AROUND(a EMPTY)) SHOW(JOIN( a , b )c) SHOW(x JOIN(,)y)

/* Pasting. */
JOIN(, ) JOIN(a, ) JOIN(, b) JOIN(1, e) JOIN(1e, +) JOIN(., 5) JOIN(<<, =) JOIN(-, >) JOIN(L, "w") JOIN(L, 'c')
JOIN3(, , ) JOIN3(1, , 3) JOIN3(a b, c d, e f) JOIN(EMP, TY) JOIN(EMPTY, 1) LATE_JOIN(EMPTY, 1) JOIN(SA, ME)(0)
#define HASHES # ## #
SHOW(a HASHES b)
#define WIDE(x) L ## #x
WIDE(text)

/* Neighbours that would join are printed apart. */
#define PLUS +
+PLUS PLUS+ -SAME(-) SAME(a)b SAME(1)x SAME(.)5 SAME(/)/ SAME(/)* SAME(<)<= SAME(L)"s" SAME(.)SAME(.).

/* Variadic macros. */
#define LOG(format, ...) log(format, ## __VA_ARGS__)
#define ONLY(...) only(0, ##__VA_ARGS__)
#define NAMED(first, rest...) rest : first #rest
LOG(a) LOG(a, ) LOG(a, b, c) LOG(a, EMPTY) LOG(a, LOG(b)) ONLY() ONLY(1) NAMED(1) NAMED(1, 2, (3, 4))
#define MAYBE(a, ...) a __VA_OPT__(, [__VA_ARGS__])
#define MAYBE_JOIN(a, ...) a ## __VA_OPT__(x y) ## a
#define MAYBE_TEXT(a, ...) #__VA_OPT__(a a##a (__VA_ARGS__))
#define MAYBE_EMPTY(a, ...) __VA_OPT__(p a ## a) ## q
MAYBE(1) MAYBE(1, EMPTY) MAYBE(1, 2, 3) MAYBE_JOIN(m) MAYBE_JOIN(m, 1) MAYBE_TEXT(z) MAYBE_TEXT(z, 1) MAYBE_EMPTY(, 1)

/* Directives among arguments. */
SAME(1
#ifdef EMPTY
#undef SAME
#define SAME(x) again x
2
#else
3
#endif
) SAME(4)

/* Built-in macros. */
#define HERE __LINE__
#define TWICE(x) x x
__LINE__ HERE SHOW(
__LINE__
) __COUNTER__ TWICE(__COUNTER__) TEXT(__COUNTER__) __COUNTER__ __INCLUDE_LEVEL__ __FILE_NAME__
#define NUMBER 500
#line NUMBER "other\\name.c"
__LINE__ __FILE__
# 7 "marker.c"
__LINE__ __FILE__

/* Pragmas. */
#define PRAGMA(x) _Pragma(#x)
a PRAGMA(unknown "s\n" EMPTY) b TWICE(_Pragma("twice")) c
#pragma push_macro("NUMBER")
#undef NUMBER
NUMBER
#define NUMBER 2
PRAGMA(pop_macro("NUMBER"))
NUMBER

/* Splices may cut any token. */
lo\
op 12\
34 "st\
ring" +\
+ .\
.\
. <\
<= /\
* comment *\
/ // comment \
continued
"back\\
n" a\
\
b ..\
.
#def\
ine CUT(x\
) x\
x
CUT(1)

/* Skipped groups hold anything, but comments and quotes still count. */
#if 0
don't "/*"
#error no
#bogus
/*
#endif
*/
#  if 1 / 0
#  else
#  endif
#elif 1
kept
#elif 1 / 0
#else
#endif
/* before */ # /* within */ ifdef NUMBER
defined
%:elifdef NUMBER
%:endif
#
