/* Every kind of symbol and section, and names and strings that are awkward in assembly. */
#include <stdio.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? 0 : (printf("line %d\n", __LINE__), failed = 1))
#define OPAQUE __attribute__((noipa))

static int failed;

/* Registers and keywords of Intel syntax. */
int rax = 1, byte = 2, offset[3] = {3, 4, 5}, *ptr = &offset[1];
static int st = 6, xmm0 = 7;
OPAQUE int and(int value) { return value + st++; }
OPAQUE static int mod(int value) { return value + xmm0++; }
int $dollar = 8, größe = 9;
int spaced __asm__("a b-c") = 10;
int numeric __asm__("1st") = 11;
OPAQUE int punctuated(void) __asm__("f(x), #1;");
int punctuated(void) { return 12; }

const char text[] = "quote \" backslash \\ hash # semicolon ; /* comment */ \n\t\0\1" "23\377";
const char *texts[] = {"shared tail", "tail", "shared tail" + 7};

__attribute__((weak)) int replaced(void) { return 1; }
__attribute__((weak)) int kept(void) { return 2; }
__attribute__((weak)) int replaced_data = 1;
extern int absent(void) __attribute__((weak));
__attribute__((common)) int tentative[4];
__attribute__((common, aligned(64))) char aligned_tentative;
int original(void) { return 13; }
int alias(void) __attribute__((alias("original")));
extern int rax_alias __attribute__((alias("rax")));
_Thread_local int per_thread = 14;
static _Thread_local int per_thread_zero;
extern _Thread_local int other_per_thread;
__attribute__((section("custom"))) int in_section = 15;
__attribute__((section("code"))) OPAQUE int in_code_section(void) { return 16; }
_Alignas(4096) const char page[1] = {17};
static char sparse[100000] = {[99999] = 18};
void other_sets_tentative(void);

#ifdef _WIN32
__declspec(selectany) int one_of = 19;
__declspec(dllexport) int exported(void) { return 20; }
#else
__attribute__((visibility("hidden"))) int one_of = 19;
#if defined __GLIBC__ && !defined __riscv
static int chosen(void) { return 20; }
static int (*choose(void))(void) { return chosen; }
int exported(void) __attribute__((ifunc("choose")));
#else
int exported(void) { return 20; }
#endif
#endif

static char order[4];
__attribute__((constructor)) static void third(void) { strcat(order, "c"); }
__attribute__((constructor(200))) static void second(void) { strcat(order, "b"); }
__attribute__((constructor(101))) static void first(void) { strcat(order, "a"); }
__attribute__((destructor)) static void last(void) { puts(failed ? "failed" : "ok"), fflush(stdout); }

#ifdef __x86_64__
__asm__(".pushsection .data\n.macro twice n\n.long 2 * \\n\n.endm\n.globl from_asm\nfrom_asm: twice 21\n.popsection");
extern int from_asm;
#else
int from_asm = 42;
#endif

OPAQUE static const void *hide(const void *pointer) { return pointer; }

int main(void) {
    EXPECT(rax + byte + *ptr == 7 && and(1) == 7 && mod(1) == 8);
    EXPECT($dollar == 8 && größe == 9 && spaced == 10 && numeric == 11 && punctuated() == 12);
    const char *bytes = hide(text);
    EXPECT(bytes[6] == 34 && bytes[18] == 92 && bytes[sizeof text - 5] == 1 && bytes[sizeof text - 2] == (char)-1);
    EXPECT(strlen(texts[0]) == 11 && strcmp(texts[1], texts[2]) == 0);
    EXPECT(replaced() == 3 && kept() == 2 && replaced_data == 3 && !absent);
    other_sets_tentative();
    EXPECT(tentative[3] == 5 && (size_t)hide(&aligned_tentative) % 64 == 0);
    EXPECT(alias() == 13 && hide(&rax_alias) == &rax);
    EXPECT(per_thread == 14 && per_thread_zero++ == 0 && other_per_thread == 6);
    EXPECT(in_section == 15 && in_code_section() == 16);
    EXPECT((size_t)hide(page) % 4096 == 0 && ((const char *)hide(sparse))[99999] == 18);
    EXPECT(one_of == 19 && exported() == 20 && from_asm == 42);
    EXPECT(strcmp(order, "abc") == 0);
}
