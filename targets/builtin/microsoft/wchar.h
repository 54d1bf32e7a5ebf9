#ifndef _GANTRY_WCHAR_H
#define _GANTRY_WCHAR_H

#define fwprintf __mingw_declared_fwprintf
#include_next <wchar.h>
#undef fwprintf
#include <__fwprintf.h>

#endif
