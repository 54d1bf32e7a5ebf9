/* Code that is written for Windows takes %s and %c in a wide format for wide text, as Microsoft's headers have it. */
#if !defined _GANTRY_WIDE_FORMATS_H && !defined _CRT_STDIO_ISO_WIDE_SPECIFIERS && !defined __ASSEMBLER__ && !defined RC_INVOKED
#define _GANTRY_WIDE_FORMATS_H

#include <_mingw.h>

static const unsigned __printf_options = 4, __scanf_options = 2;

#endif
