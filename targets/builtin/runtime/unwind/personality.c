#include "../shared/landing_pad.h"

_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                         struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
    return enter_cleanups(version, actions, class, exception, context);
}
