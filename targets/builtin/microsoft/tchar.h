#include <__wide_formats.h>
#include_next <tchar.h>
