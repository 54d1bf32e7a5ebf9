#ifndef _GANTRY_TCHAR_H
#define _GANTRY_TCHAR_H

#include <__wide_formats.h>
#include_next <tchar.h>

/* These take the same arguments for wide text as for narrow, which MinGW's choices do not. */
#ifdef _UNICODE
#undef _stprintf
#undef _tcstok
#undef _wcstok_l
#define _stprintf _swprintf
#define _tcstok(text, delimiters) wcstok(text, delimiters, 0)
#define _wcstok_l(text, delimiters, locale) wcstok(text, delimiters, 0)
#endif

#endif
