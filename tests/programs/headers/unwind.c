/* <unwind.h> describes the unwinder, which finds Gantry's frames. */
#include "check.h"
#include <unwind.h>

static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *frames) {
    CHECK(_Unwind_GetCFA(context) > 0);
    ++*(int *)frames;
    return _URC_NO_REASON;
}

__attribute__((noipa)) static int depth(void) {
    int frames = 0;
    CHECK(_Unwind_Backtrace(count, &frames) == _URC_END_OF_STACK);
    return frames;
}

__attribute__((noipa)) static int one_deeper(void) { return -depth(); }

int main(void) {
    CHECK(sizeof(struct _Unwind_Exception) >= 32 && _Alignof(struct _Unwind_Exception) == 16);
    CHECK(-one_deeper() == depth() + 1);
}
