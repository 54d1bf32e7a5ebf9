/* The personality routine of the C code that GCC and Clang compile with -fexceptions. Gantry's code brings its own. */

#include "encoding.h"
#include <unwind.h>

/* Where the frame's cleanups start, or 0 if it has none around the call that it is making. */
static word find_landing_pad(struct _Unwind_Context *context) {
    cursor at = _Unwind_GetLanguageSpecificData(context);
    if (!at) return 0;
    int is_interrupted;
    word start = _Unwind_GetRegionStart(context);
    word next = _Unwind_GetIPInfo(context, &is_interrupted);
    word offset = next - !is_interrupted - start;

    int base_encoding = *at++;
    word base = base_encoding == OMITTED ? start : read_pointer(&at, base_encoding);
    int type_encoding = *at++;
    if (type_encoding != OMITTED) read_uleb(&at);
    int encoding = *at++;
    word table_size = read_uleb(&at);
    for (cursor end = at + table_size; at < end;) {
        word first = read_number(&at, encoding);
        word length = read_number(&at, encoding);
        word pad = read_number(&at, encoding);
        read_uleb(&at);
        if (offset - first < length) return pad ? base + pad : 0;
    }
    return 0;
}

static _Unwind_Reason_Code enter_cleanups(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                          struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
#ifdef __riscv
    enum { FIRST_DATA_REGISTER = 10 };
#else
    enum { FIRST_DATA_REGISTER = 0 };
#endif
    word pad = actions & _UA_CLEANUP_PHASE ? find_landing_pad(context) : 0;
    if (!pad) return _URC_CONTINUE_UNWIND;
    _Unwind_SetGR(context, FIRST_DATA_REGISTER, (word)exception);
    _Unwind_SetGR(context, FIRST_DATA_REGISTER + 1, 0);
    _Unwind_SetIP(context, pad);
    return _URC_INSTALL_CONTEXT;
}
