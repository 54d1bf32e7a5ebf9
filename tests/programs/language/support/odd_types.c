#include "odd_types.h"
#include <stdarg.h>
Gapped swap(Gapped gapped, int added) { return (Gapped){.first = gapped.second + added, .second = gapped.first}; }
OneFloat narrow(OneDouble value, int added) { return (OneFloat){value[0] + added}; }
OneDouble widen(int added, ...) {
    va_list list;
    va_start(list, added);
    return (OneDouble){va_arg(list, OneFloat)[0] + added};
}
