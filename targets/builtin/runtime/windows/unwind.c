/* The interface of <unwind.h> on Windows' own exceptions, by which C++ and Rust unwind on MinGW's targets. Windows
   walks the stack, and a function's handler hands its personality routine to _GCC_specific_handler.

   The exception's code and arguments, and the private words of an _Unwind_Exception, are those that libgcc uses, so an
   exception can pass between modules that have either. */

#include <unwind.h>

typedef __UINTPTR_TYPE__ word;
typedef struct _Unwind_Exception exception;

enum { THROWN = 0x20474343, ENTERS_CLEANUP = 0x21474343 };
enum { NONCONTINUABLE = 1, UNWINDING = 2 | 4, TARGET_UNWIND = 0x20 };
enum { CONTINUE_SEARCH = 1 };

/* Where to go on. A record has these after the exception, and an exception has those of its handler at the same
   places among its private words. */
enum { TARGET_FRAME = 1, TARGET_ADDRESS, SELECTOR, ARGUMENT_COUNT };

struct _EXCEPTION_RECORD {
    unsigned code, flags;
    void *outer, *address;
    unsigned argument_count;
    word arguments[15];
};

struct __attribute__((aligned(16))) _CONTEXT {
    char before[0x78];
    word rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, numbered[8], rip;
    char after[0x4d0 - 0x100];
};

struct function_entry {
    unsigned start, end, unwind_info;
};

struct _DISPATCHER_CONTEXT {
    word address, image_base;
    struct function_entry *function;
    word frame, target_address;
    struct _CONTEXT *registers;
    void *handler, *handler_data, *history;
};

typedef struct _Unwind_Context {
    const struct _DISPATCHER_CONTEXT *dispatcher;
    word address, stack_pointer;
    /* What a landing pad gets in rax and rdx. */
    word data[2];
} context;

#define SYSTEM __attribute__((dllimport))
SYSTEM void RaiseException(unsigned code, unsigned flags, unsigned argument_count, const word *arguments);
SYSTEM void RtlUnwindEx(word frame, word address, struct _EXCEPTION_RECORD *, word rax, struct _CONTEXT *, void *history);
SYSTEM void RtlCaptureContext(struct _CONTEXT *);
SYSTEM struct function_entry *RtlLookupFunctionEntry(word address, word *image_base, void *history);
SYSTEM void *RtlVirtualUnwind(unsigned handler_kind, word image_base, word address, struct function_entry *,
                              struct _CONTEXT *, void **handler_data, word *frame, void *pointers);
_Noreturn void abort(void);

/* Runs the handlers of the frames on the way. */
_Noreturn static void unwind_to(unsigned code, exception *thrown, const word *target, word rax) {
    struct _EXCEPTION_RECORD record = {code, NONCONTINUABLE, .argument_count = ARGUMENT_COUNT};
    record.arguments[0] = (word)thrown;
    for (int index = TARGET_FRAME; index < ARGUMENT_COUNT; index++) record.arguments[index] = target[index];
    struct _CONTEXT scratch;
    RtlUnwindEx(target[TARGET_FRAME], target[TARGET_ADDRESS], &record, rax, &scratch, 0);
    abort();
}

static void set_target(word *target, const context *frame) {
    target[TARGET_FRAME] = frame->dispatcher->frame;
    target[TARGET_ADDRESS] = frame->address;
    target[SELECTOR] = frame->data[1];
}

int _GCC_specific_handler(struct _EXCEPTION_RECORD *record, void *establisher, struct _CONTEXT *registers,
                          struct _DISPATCHER_CONTEXT *dispatcher, _Unwind_Personality_Fn personality) {
    if (record->code != THROWN && record->code != ENTERS_CLEANUP) return CONTINUE_SEARCH;
    if (record->flags & TARGET_UNWIND) {
        dispatcher->registers->rdx = record->arguments[SELECTOR];
        return CONTINUE_SEARCH;
    }
    exception *thrown = (exception *)record->arguments[0];
    if (record->code == ENTERS_CLEANUP) {
        /* libgcc raises this within a handler, and leaves the rest to the frame that it is meant for. */
        _Bool is_meant = !(record->flags & UNWINDING) && record->arguments[TARGET_FRAME] == dispatcher->frame;
        if (is_meant) unwind_to(ENTERS_CLEANUP, thrown, record->arguments, (word)thrown);
        return CONTINUE_SEARCH;
    }

    context frame = {dispatcher, dispatcher->address, dispatcher->registers->rsp};
    _Unwind_Action actions = record->flags & UNWINDING ? _UA_CLEANUP_PHASE : _UA_SEARCH_PHASE;
    _Unwind_Reason_Code answer = personality(1, actions, thrown->exception_class, thrown, &frame);
    if (answer == _URC_CONTINUE_UNWIND) return CONTINUE_SEARCH;
    if (answer == _URC_INSTALL_CONTEXT) {
        word cleanup[ARGUMENT_COUNT];
        set_target(cleanup, &frame);
        unwind_to(ENTERS_CLEANUP, thrown, cleanup, frame.data[0]);
    }
    if (answer != _URC_HANDLER_FOUND) abort();
    /* Windows must know where it will arrive before it starts. */
    answer = personality(1, _UA_CLEANUP_PHASE | _UA_HANDLER_FRAME, thrown->exception_class, thrown, &frame);
    if (answer != _URC_INSTALL_CONTEXT) abort();
    set_target(thrown->private_, &frame);
    unwind_to(THROWN, thrown, thrown->private_, frame.data[0]);
}

/* If no frame takes the exception, MinGW's start-up code lets it return. */
_Unwind_Reason_Code _Unwind_RaiseException(exception *thrown) {
    for (int index = 0; index < ARGUMENT_COUNT; index++) thrown->private_[index] = 0;
    word argument = (word)thrown;
    RaiseException(THROWN, 0, 1, &argument);
    return _URC_END_OF_STACK;
}

void _Unwind_Resume(exception *thrown) { unwind_to(THROWN, thrown, thrown->private_, (word)thrown); }

_Unwind_Reason_Code _Unwind_Resume_or_Rethrow(exception *thrown) { return _Unwind_RaiseException(thrown); }

void _Unwind_DeleteException(exception *thrown) {
    if (thrown->exception_cleanup) thrown->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, thrown);
}

_Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn trace, void *argument) {
    struct _CONTEXT registers;
    RtlCaptureContext(&registers);
    for (_Bool is_own = 1; registers.rip; is_own = 0) {
        struct _DISPATCHER_CONTEXT dispatcher = {registers.rip};
        context frame = {&dispatcher, registers.rip, registers.rsp};
        dispatcher.function = RtlLookupFunctionEntry(registers.rip, &dispatcher.image_base, 0);
        if (!dispatcher.function) break;
        RtlVirtualUnwind(0, dispatcher.image_base, registers.rip, dispatcher.function, &registers,
                         &dispatcher.handler_data, &dispatcher.frame, 0);
        if (!is_own && trace(&frame, argument) != _URC_NO_REASON) return _URC_FATAL_PHASE1_ERROR;
    }
    return _URC_END_OF_STACK;
}

void *_Unwind_FindEnclosingFunction(void *address) {
    word image_base;
    struct function_entry *function = RtlLookupFunctionEntry((word)address, &image_base, 0);
    return function ? (void *)(image_base + function->start) : 0;
}

_Unwind_Word _Unwind_GetGR(context *frame, int column) {
    if ((unsigned)column > 1) abort();
    return frame->data[column];
}

void _Unwind_SetGR(context *frame, int column, _Unwind_Word value) {
    if ((unsigned)column > 1) abort();
    frame->data[column] = value;
}

_Unwind_Ptr _Unwind_GetIPInfo(context *frame, int *is_interrupted) {
    *is_interrupted = 0;
    return frame->address;
}

_Unwind_Ptr _Unwind_GetRegionStart(context *frame) {
    return frame->dispatcher->image_base + frame->dispatcher->function->start;
}

_Unwind_Ptr _Unwind_GetIP(context *frame) { return frame->address; }
void _Unwind_SetIP(context *frame, _Unwind_Ptr address) { frame->address = address; }
_Unwind_Word _Unwind_GetCFA(context *frame) { return frame->stack_pointer; }
void *_Unwind_GetLanguageSpecificData(context *frame) { return frame->dispatcher->handler_data; }
_Unwind_Ptr _Unwind_GetDataRelBase(context *frame) { return 0; }
_Unwind_Ptr _Unwind_GetTextRelBase(context *frame) { return frame->dispatcher->image_base; }
