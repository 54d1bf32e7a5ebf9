/* Each of Windows's headers that has wide functions includes this one. */
#include <__wide_formats.h>
#include_next <_mingw_unicode.h>
