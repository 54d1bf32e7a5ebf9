// targets: linux musl
// levels: -O2
// flags: -static
/* Code that is made at run time can be unwound once its description is registered. */
#include "check.h"
#include <sys/mman.h>
#include <unwind.h>

void __register_frame(void *), __deregister_frame(void *);

/* push %rax; call *%rdi; pop %rcx; ret */
static const unsigned char CODE[] = {0x50, 0xff, 0xd7, 0x59, 0xc3};

static struct __attribute__((packed, aligned(8))) {
    unsigned char common[24];
    unsigned length, link;
    void *start;
    unsigned long size;
    unsigned char rules[8];
    unsigned end;
} frames = {
    {20, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1},
    28, 28, 0, sizeof CODE, {0x41, 0x0e, 16, 0x43, 0x0e, 8},
};

static int finds_main;
int main(void);

static _Unwind_Reason_Code look(struct _Unwind_Context *context, void *unused) {
    finds_main |= _Unwind_GetRegionStart(context) == (_Unwind_Ptr)main;
    return _URC_NO_REASON;
}

static void trace(void) {
    finds_main = 0;
    _Unwind_Backtrace(look, 0);
}

int main(void) {
    void *page = mmap(0, sizeof CODE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*made)(void (*)(void)) = frames.start = memcpy(page, CODE, sizeof CODE);
    CHECK(mprotect(page, sizeof CODE, PROT_READ | PROT_EXEC) == 0);
    __register_frame(&frames);
    CHECK((made(trace), finds_main));
    __deregister_frame(&frames);
    CHECK((made(trace), !finds_main));
}
