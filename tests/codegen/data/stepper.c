/* Steps through `run` one instruction at a time. At each it unwinds to the caller, whose registers must be intact. */
#include <stdio.h>
#include <stdlib.h>

enum { TRAP_FLAG = 0x100, MARK = 0x5eed00 };
extern char after_run[], after_stepping[];
void step_through_run(void);
static int steps;

__asm__(".text\n.globl step_through_run, after_run, after_stepping\nstep_through_run:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; sub $56, %rsp\n"
        "mov $0x5eed03, %ebx; mov $0x5eed06, %ebp; mov $0x5eed0c, %r12d; mov $0x5eed0d, %r13d; mov $0x5eed0e, %r14d\n"
        "mov $0x5eed0f, %r15d; movups %xmm6, 32(%rsp); movq %rbx, %xmm6\n"
        "pushf; orl $0x100, (%rsp); popf\n"
        "call run\n"
        "after_run: pushf; andl $~0x100, (%rsp); popf\n"
        "after_stepping: movups 32(%rsp), %xmm6; add $56, %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");

static int is_in_run(char *pc) { return pc < (char *)step_through_run || pc > after_stepping; }

static void judge(int is_right, char *pc) {
    steps++;
    if (is_right) return;
    printf("cannot unwind from %p\n", pc);
    exit(1);
}

#ifdef _WIN32
#include <windows.h>

static LONG WINAPI on_step(EXCEPTION_POINTERS *exception) {
    CONTEXT context = *exception->ContextRecord;
    char *pc = (char *)context.Rip;
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP) exit(2);
    if (pc != after_run) exception->ContextRecord->EFlags |= TRAP_FLAG;
    if (!is_in_run(pc)) return EXCEPTION_CONTINUE_EXECUTION;
    for (int depth = 0; depth < 10 && context.Rip != (DWORD64)after_run; depth++) {
        DWORD64 base, frame;
        void *data;
        RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(context.Rip, &base, NULL);
        if (!function) break;
        RtlVirtualUnwind(0, base, context.Rip, function, &context, &data, &frame, NULL);
    }
    judge(context.Rip == (DWORD64)after_run && context.Rbx == MARK + 3 && context.Rbp == MARK + 6 && context.R12 == MARK + 12
              && context.R13 == MARK + 13 && context.R14 == MARK + 14 && context.R15 == MARK + 15 && context.Xmm6.Low == MARK + 3,
          pc);
    return EXCEPTION_CONTINUE_EXECUTION;
}

static void install(void) { AddVectoredExceptionHandler(1, on_step); }
#else
#include <signal.h>
#include <ucontext.h>
#include <unwind.h>

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *is_right) {
    if (_Unwind_GetIP(frame) != (_Unwind_Ptr)after_run) return _URC_NO_REASON;
    static const int kept[] = {3, 6, 12, 13, 14, 15};
    *(int *)is_right = 1;
    for (int index = 0; index < 6; index++) *(int *)is_right &= _Unwind_GetGR(frame, kept[index]) == MARK + kept[index];
    return _URC_END_OF_STACK;
}

static void on_step(int signal, siginfo_t *information, void *context) {
    int is_right = 0;
    if (!is_in_run(information->si_addr)) return;
    _Unwind_Backtrace(visit, &is_right);
    judge(is_right, information->si_addr);
}

static void install(void) { sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL); }
#endif

int main(void) {
    install();
    step_through_run();
    printf("%d\n", steps);
}
