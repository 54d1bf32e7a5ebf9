/* Built by GCC. Counts the frames between `unwind` and `main`. */
#include <stdio.h>
#include <unwind.h>

void outermost(void);
int main(void);
static int frames;

static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *unused) {
    if (_Unwind_GetRegionStart(context) != (_Unwind_Ptr)main) return frames++, _URC_NO_REASON;
    printf("%d frames\n", frames);
    return _URC_END_OF_STACK;
}

void unwind(void) { _Unwind_Backtrace(step, 0); }

int main(void) { outermost(); }
