/* What code built for Microsoft's runtime refers to, and MinGW's does not define. */

int _fltused;

/* A panic's type points to this table of C++'s type_info, and nothing reads it. */
const void *const type_info_table __asm__("\"??_7type_info@@6B@\"") = 0;

int _DllMainCRTStartup(void) { return 1; }

/* Touches each page of the %rax bytes below the caller's stack pointer, and changes no register. */
__asm__(".text\n"
        ".globl __chkstk\n"
        "__chkstk: push %rax\n"
        "          push %rcx\n"
        "          lea 24(%rsp), %rcx\n"
        "1:        sub $4096, %rcx\n"
        "          test %al, (%rcx)\n"
        "          sub $4096, %rax\n"
        "          ja 1b\n"
        "          pop %rcx\n"
        "          pop %rax\n"
        "          ret\n");
