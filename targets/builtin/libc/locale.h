#ifndef _LOCALE_H
#define _LOCALE_H

#include <__system.h>
#define __need_NULL
#include <stddef.h>

struct lconv {
    char *decimal_point, *thousands_sep, *grouping;
    char *int_curr_symbol, *currency_symbol, *mon_decimal_point, *mon_thousands_sep, *mon_grouping;
    char *positive_sign, *negative_sign;
    char int_frac_digits, frac_digits;
    char p_cs_precedes, p_sep_by_space, n_cs_precedes, n_sep_by_space, p_sign_posn, n_sign_posn;
#ifdef __UCRT
    __WCHAR_TYPE__ *__wide_strings[8];
#else
    char int_p_cs_precedes, int_p_sep_by_space, int_n_cs_precedes, int_n_sep_by_space;
    char int_p_sign_posn, int_n_sign_posn;
#endif
};

#define LC_ALL __PER_SYSTEM(6, 0)
#define LC_COLLATE __PER_SYSTEM(3, 1)
#define LC_CTYPE __PER_SYSTEM(0, 2)
#define LC_MONETARY __PER_SYSTEM(4, 3)
#define LC_NUMERIC __PER_SYSTEM(1, 4)
#define LC_TIME __PER_SYSTEM(2, 5)

char *setlocale(int, const char *);
struct lconv *localeconv(void);

#endif
