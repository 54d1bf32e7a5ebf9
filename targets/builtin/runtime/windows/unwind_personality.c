#include "../shared/landing_pad.h"

int __gcc_personality_seh0(struct _EXCEPTION_RECORD *record, void *frame, struct _CONTEXT *registers,
                           struct _DISPATCHER_CONTEXT *dispatcher) {
    return _GCC_specific_handler(record, frame, registers, dispatcher, enter_cleanups);
}
