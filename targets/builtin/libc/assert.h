/* This header has no guard: each inclusion obeys NDEBUG anew. */

#include <__system.h>

#ifdef __UCRT
__NORETURN void _assert(const char *, const char *, unsigned);
#define __ASSERTION_FAILED(text) _assert(text, __FILE__, __LINE__)
#else
__NORETURN void __assert_fail(const char *, const char *, unsigned, const char *);
#define __ASSERTION_FAILED(text) __assert_fail(text, __FILE__, __LINE__, __extension__ __func__)
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __ASSERTION_FAILED(#__VA_ARGS__))
#endif

#if defined __HAS_C11 && __STDC_VERSION__ + 0 < 202311L
#define static_assert _Static_assert
#endif
