/* The interface of <unwind.h>. An exception's private words hold the function that stops a forced unwinding and its
   argument, or else 0 and the stack pointer of the frame that will catch it. */

#include "unwinder.h"

typedef struct _Unwind_Context context;
typedef struct _Unwind_Exception exception;

_Noreturn void abort(void);

/* Moves to the caller's frame. Gives 0, and changes nothing, at the end of the stack. */
static _Bool step(context *frame) {
    context caller = *frame;
    word argument_bytes;
    caller.is_interrupted = 1;
    /* An interrupted frame may have jumped to where nothing can be read. */
    if (frame->is_interrupted || !__gantry_leave_signal_frame(caller.registers)) {
        if (!__gantry_follow_rules(frame, caller.registers, &argument_bytes)) return 0;
        caller.is_interrupted = frame->function.is_signal_frame;
    }
    if (!caller.registers[PROGRAM_COUNTER]) return 0;
#ifdef __x86_64__
    if (caller.registers[SHADOW_POINTER]) caller.registers[SHADOW_POINTER] += sizeof(word);
#endif
    __gantry_describe(current_address(&caller), &caller.function);
    *frame = caller;
    return 1;
}

/* Gives the frame of the function that it is inlined into, which must last for as long as that is used. */
__attribute__((always_inline)) static inline void start(context *frame) {
    *frame = (context){0};
    __gantry_save_registers(frame->registers);
    __gantry_describe(current_address(frame), &frame->function);
}

static _Unwind_Reason_Code search(exception *thrown, context frame) {
    while (step(&frame)) {
        _Unwind_Personality_Fn personality = frame.function.personality;
        if (!personality) continue;
        _Unwind_Reason_Code answer = personality(1, _UA_SEARCH_PHASE, thrown->exception_class, thrown, &frame);
        if (answer == _URC_CONTINUE_UNWIND) continue;
        if (answer != _URC_HANDLER_FOUND) return _URC_FATAL_PHASE1_ERROR;
        thrown->private_1 = 0;
        thrown->private_2 = frame.registers[STACK_POINTER];
        return _URC_HANDLER_FOUND;
    }
    return _URC_END_OF_STACK;
}

/* `call` is the frame as it was before its personality routine chose where to go on. */
_Noreturn static void land(context *frame, const context *call) {
    word caller[REGISTER_COUNT], argument_bytes = 0;
    __gantry_follow_rules(call, caller, &argument_bytes);
    frame->registers[STACK_POINTER] += argument_bytes;
    __gantry_load_registers(frame->registers);
}

/* Returns only if no frame takes the exception. */
static _Unwind_Reason_Code clean_up(exception *thrown, context *frame) {
    _Unwind_Stop_Fn stop = (_Unwind_Stop_Fn)thrown->private_1;
    _Unwind_Exception_Class class = thrown->exception_class;
    void *stop_argument = (void *)thrown->private_2;
    _Unwind_Action common = stop ? _UA_CLEANUP_PHASE | _UA_FORCE_UNWIND : _UA_CLEANUP_PHASE;
    while (step(frame)) {
        if (stop && stop(1, common, class, thrown, frame, stop_argument) != _URC_NO_REASON) return _URC_FATAL_PHASE2_ERROR;
        if (!frame->function.personality) continue;
        _Bool catches = !stop && frame->registers[STACK_POINTER] == thrown->private_2;
        _Unwind_Action actions = catches ? common | _UA_HANDLER_FRAME : common;
        context call = *frame;
        _Unwind_Reason_Code answer = frame->function.personality(1, actions, class, thrown, frame);
        if (answer == _URC_INSTALL_CONTEXT) land(frame, &call);
        if (answer != _URC_CONTINUE_UNWIND || catches) return _URC_FATAL_PHASE2_ERROR;
    }
    if (stop && stop(1, common | _UA_END_OF_STACK, class, thrown, frame, stop_argument) == _URC_NO_REASON)
        return _URC_END_OF_STACK;
    return _URC_FATAL_PHASE2_ERROR;
}

_Unwind_Reason_Code _Unwind_RaiseException(exception *thrown) {
    context frame;
    start(&frame);
    _Unwind_Reason_Code answer = search(thrown, frame);
    return answer == _URC_HANDLER_FOUND ? clean_up(thrown, &frame) : answer;
}

_Unwind_Reason_Code _Unwind_ForcedUnwind(exception *thrown, _Unwind_Stop_Fn stop, void *argument) {
    context frame;
    start(&frame);
    thrown->private_1 = (word)stop;
    thrown->private_2 = (word)argument;
    return clean_up(thrown, &frame);
}

void _Unwind_Resume(exception *thrown) {
    context frame;
    start(&frame);
    clean_up(thrown, &frame);
    abort();
}

_Unwind_Reason_Code _Unwind_Resume_or_Rethrow(exception *thrown) {
    if (thrown->private_1) _Unwind_Resume(thrown);
    return _Unwind_RaiseException(thrown);
}

void _Unwind_DeleteException(exception *thrown) {
    if (thrown->exception_cleanup) thrown->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, thrown);
}

_Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn trace, void *argument) {
    context frame;
    start(&frame);
    while (step(&frame))
        if (trace(&frame, argument) != _URC_NO_REASON) return _URC_FATAL_PHASE1_ERROR;
    return _URC_END_OF_STACK;
}

void *_Unwind_FindEnclosingFunction(void *return_address) {
    struct description function;
    __gantry_describe((word)return_address - 1, &function);
    return (void *)function.start;
}

_Unwind_Ptr _Unwind_GetIPInfo(context *frame, int *is_interrupted) {
    *is_interrupted = frame->is_interrupted;
    return frame->registers[PROGRAM_COUNTER];
}

_Unwind_Word _Unwind_GetGR(context *frame, int column) { return frame->registers[column]; }
void _Unwind_SetGR(context *frame, int column, _Unwind_Word value) { frame->registers[column] = value; }
_Unwind_Ptr _Unwind_GetIP(context *frame) { return frame->registers[PROGRAM_COUNTER]; }
void _Unwind_SetIP(context *frame, _Unwind_Ptr address) { frame->registers[PROGRAM_COUNTER] = address; }
_Unwind_Word _Unwind_GetCFA(context *frame) { return frame->registers[STACK_POINTER]; }
_Unwind_Ptr _Unwind_GetRegionStart(context *frame) { return frame->function.start; }
void *_Unwind_GetLanguageSpecificData(context *frame) { return frame->function.language_data; }
_Unwind_Ptr _Unwind_GetDataRelBase(context *frame) { return 0; }
_Unwind_Ptr _Unwind_GetTextRelBase(context *frame) { return 0; }
