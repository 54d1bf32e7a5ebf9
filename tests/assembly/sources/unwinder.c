/* Built by GCC. Calls `outermost` with known values in the saved registers, and expects to unwind back to them. */
#include <stdio.h>

void outermost(void);
void enter(void);
extern char returned[];
static int frames, is_right;

#ifdef _WIN32
#include <windows.h>

__asm__(".text\n.seh_proc enter\nenter:\n"
        ".irp r, rbx, rbp, rsi, rdi, r12, r13, r14, r15\npush %\\r\n.seh_pushreg %\\r\n.endr\n"
        "sub $72, %rsp\n.seh_stackalloc 72\nmovaps %xmm6, 32(%rsp)\nmovaps %xmm15, 48(%rsp)\n.seh_endprologue\n"
        "mov $3, %ebx; mov $6, %ebp; mov $4, %esi; mov $5, %edi\n"
        ".irp n, 12, 13, 14, 15\nmov $\\n, %r\\n\n.endr\n"
        "movq %rbx, %xmm6; movq %rbp, %xmm15\n"
        "call outermost\nreturned: movaps 32(%rsp), %xmm6; movaps 48(%rsp), %xmm15; add $72, %rsp\n"
        ".irp r, r15, r14, r13, r12, rdi, rsi, rbp, rbx\npop %\\r\n.endr\nret\n.seh_endproc");

void unwind(void) {
    CONTEXT c;
    RtlCaptureContext(&c);
    for (; c.Rip != (DWORD64)returned; frames++) {
        DWORD64 base, frame;
        void *data;
        PRUNTIME_FUNCTION function = RtlLookupFunctionEntry(c.Rip, &base, NULL);
        if (!function) return;
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, c.Rip, function, &c, &data, &frame, NULL);
    }
    is_right = c.Rbx == 3 && c.Rbp == 6 && c.Rsi == 4 && c.Rdi == 5 && c.R12 == 12 && c.R13 == 13 && c.R14 == 14 &&
               c.R15 == 15 && c.Xmm6.Low == 3 && c.Xmm15.Low == 6;
}
#else
#include <unwind.h>

__asm__(".text\nenter:\n.irp r, rbx, rbp, r12, r13, r14, r15, rax\npush %\\r\n.endr\n"
        "mov $3, %ebx; mov $6, %ebp\n.irp n, 12, 13, 14, 15\nmov $\\n, %r\\n\n.endr\n"
        "call outermost\nreturned:\n.irp r, rax, r15, r14, r13, r12, rbp, rbx\npop %\\r\n.endr\nret");

static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *unused) {
    static const int saved[] = {3, 6, 12, 13, 14, 15};
    if (_Unwind_GetIP(context) != (_Unwind_Ptr)returned) return frames++, _URC_NO_REASON;
    is_right = 1;
    for (int i = 0; i < 6; i++) is_right &= _Unwind_GetGR(context, saved[i]) == saved[i];
    return _URC_END_OF_STACK;
}

void unwind(void) {
    _Unwind_Backtrace(step, 0);
    __asm__ volatile("");
}
#endif

int main(void) {
    enter();
    if (is_right && frames == 7) puts("ok");
    else printf("%d frames, registers %s\n", frames, is_right ? "right" : "wrong");
}
