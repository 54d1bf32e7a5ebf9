/* A C library asks for one name at a time, by defining __need_NAME before it includes this header. */

#if defined _WIN32 && __STDC_HOSTED__ && __has_include_next(<stddef.h>)
#include_next <stddef.h>
#endif

#if !defined __need_size_t && !defined __need_ptrdiff_t && !defined __need_wchar_t && !defined __need_wint_t \
    && !defined __need_NULL
#define _STDDEF_H
#define __need_size_t
#define __need_ptrdiff_t
#define __need_wchar_t
#define __need_NULL
#define offsetof(type, member) __builtin_offsetof(type, member)

#if __STDC_VERSION__ + 0 >= 201112L && !defined _GCC_MAX_ALIGN_T
#define _GCC_MAX_ALIGN_T
typedef struct {
    long long __integer;
    long double __floating;
} max_align_t;
#endif

#if __STDC_VERSION__ + 0 >= 202311L && !defined __STDC_VERSION_STDDEF_H__
#define __STDC_VERSION_STDDEF_H__ 202311L
typedef typeof(nullptr) nullptr_t;
#ifndef unreachable
#define unreachable() __builtin_unreachable()
#endif
#endif
#endif

#if defined __need_size_t && !defined _SIZE_T_DEFINED
#define _SIZE_T_DEFINED
#define _SIZE_T
typedef __SIZE_TYPE__ size_t;
#endif

#if defined __need_ptrdiff_t && !defined _PTRDIFF_T_DEFINED
#define _PTRDIFF_T_DEFINED
#define _PTRDIFF_T
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#endif

#if defined __need_wchar_t && !defined _WCHAR_T_DEFINED
#define _WCHAR_T_DEFINED
#define _WCHAR_T
typedef __WCHAR_TYPE__ wchar_t;
#endif

#if defined __need_wint_t && !defined _WINT_T
#define _WINT_T
typedef __WINT_TYPE__ wint_t;
#endif

#ifdef __need_NULL
#undef NULL
#define NULL ((void *)0)
#endif

#undef __need_size_t
#undef __need_ptrdiff_t
#undef __need_wchar_t
#undef __need_wint_t
#undef __need_NULL
