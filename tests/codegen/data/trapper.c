/* AArch64 and RISC-V cannot step. This makes each instruction of `run` illegal in turn, and unwinds from it to a
   caller whose registers must be intact. The code under test is in the section `tested`. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

enum { MARK = 0x500 };
extern char after_run[], __start_tested[], __stop_tested[];
void call_run(void);
static char *place, original[4];
static int size, steps;

#ifdef __aarch64__
static const int kept[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73};
static int size_at(char *code) { return 4; }
__asm__(".text\n.globl call_run, after_run\ncall_run: .cfi_startproc\n stp x29, x30, [sp, -128]!\n"
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n str x\\n, [sp, 8 * (\\n - 17)]\n mov x\\n, 0x500 + \\n\n.endr\n"
        "stp d8, d9, [sp, 96]\n mov x0, 0x500 + 72\n fmov d8, x0\n add x0, x0, 1\n fmov d9, x0\n mov x29, 0x500 + 29\n"
        "bl run\nafter_run: ldp d8, d9, [sp, 96]\n"
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n ldr x\\n, [sp, 8 * (\\n - 17)]\n.endr\n"
        "ldp x29, x30, [sp], 128\n ret\n.cfi_endproc");
#else
static const int kept[] = {8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
static int size_at(char *code) { return (*code & 3) == 3 ? 4 : 2; }
__asm__(".text\n.globl call_run, after_run\ncall_run: .cfi_startproc\n addi sp, sp, -256\n sd ra, 0(sp)\n"
        ".irp n, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n sd x\\n, 8 * \\n(sp)\n li x\\n, 0x500 + \\n\n.endr\n"
        "call run\nafter_run:\n"
        ".irp n, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n ld x\\n, 8 * \\n(sp)\n.endr\n"
        "ld ra, 0(sp)\n addi sp, sp, 256\n ret\n.cfi_endproc");
#endif

static void patch(const char *bytes) {
    memcpy(place, bytes, size);
    __builtin___clear_cache(place, place + size);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *is_right) {
    if (_Unwind_GetIP(frame) != (_Unwind_Ptr)after_run) return _URC_NO_REASON;
    *(int *)is_right = 1;
    for (int index = 0; index < sizeof kept / sizeof *kept; index++)
        *(int *)is_right &= _Unwind_GetGR(frame, kept[index]) == MARK + kept[index];
    return _URC_END_OF_STACK;
}

static void on_trap(int signal) {
    int is_right = 0;
    _Unwind_Backtrace(visit, &is_right);
    if (!is_right) {
        printf("cannot unwind from offset %#tx\n", place - __start_tested);
        exit(1);
    }
    steps++;
    patch(original);
}

int main(void) {
    char *page = (char *)((uintptr_t)__start_tested & -4096);
    if (mprotect(page, __stop_tested - page, PROT_READ | PROT_WRITE | PROT_EXEC)) return 2;
    sigaction(SIGILL, &(struct sigaction){.sa_handler = on_trap}, NULL);
    for (place = __start_tested; place < __stop_tested; place += size) {
        size = size_at(place);
        memcpy(original, place, size);
        patch((char[4]){0});
        call_run();
        patch(original);
    }
    printf("%d\n", steps);
}
