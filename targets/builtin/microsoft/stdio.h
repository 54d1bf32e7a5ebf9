#ifndef _GANTRY_STDIO_H
#define _GANTRY_STDIO_H

#define fwprintf __mingw_declared_fwprintf
#include_next <stdio.h>
#undef fwprintf
#include <__fwprintf.h>

#endif
