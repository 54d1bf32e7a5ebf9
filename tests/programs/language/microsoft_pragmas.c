// targets: windows
#include "../check.h"

#define TABLE(part) ".table$" part
#pragma const_seg(push, outer, TABLE("a"))
static const int table_start = 1;
#pragma const_seg(push, TABLE("c"))
static const volatile int table_end = 3;
#pragma const_seg(pop, outer)
static const int elsewhere = 4;
#pragma section(".table$b", read)
__declspec(allocate(".table$b")) static const int table_middle = 2;

#pragma data_seg(".pair$b")
int second = 6;
#pragma bss_seg(".pair$a")
int first;
#pragma data_seg()
#pragma bss_seg()

#pragma code_seg(".code$b")
__declspec(noinline) int later(void) { return 1; }
#pragma code_seg()
int earlier(void);
#pragma alloc_text(".code$a", earlier)
__declspec(noinline) int earlier(void) { return 2; }

#pragma section(".run", read, execute)
__declspec(allocate(".run")) static const unsigned char returns_five[] = {0xb8, 5, 0, 0, 0, 0xc3};

#define FALLBACK "/alternatename:absent="
#pragma comment(linker, FALLBACK "present /export:present")
int absent(void);
int present(void) { return 8; }
__declspec(dllimport) void *GetModuleHandleA(const char *);
__declspec(dllimport) void *GetProcAddress(void *, const char *);

#pragma optimize("", off)
static int is_constant(void) { int one = 1; return __builtin_constant_p(one); }
#pragma optimize("", on)

int main(void) {
    const int *volatile entry = &table_start;
    CHECK(entry[1] == 2 && entry[2] == 3 && entry + 3 != &elsewhere);
    int *volatile pair = &first;
    CHECK(pair[1] == 6);
    char *volatile code = (char *)earlier;
    CHECK(code < (char *)later);
    CHECK(((int (*)(void))returns_five)() == 5);
    CHECK(absent() == 8);
    CHECK(GetProcAddress(GetModuleHandleA(0), "present") == (void *)present);
    CHECK(!is_constant());
}
