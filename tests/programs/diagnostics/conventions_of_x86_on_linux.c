// targets: linux
// levels: -O0
/* Configure scripts learn from this warning that the attribute is of no use. */

#if !__has_attribute(stdcall)
#error
#endif

__attribute__((stdcall)) void callee_pops(void); // warning: the 'stdcall' attribute is ignored
void (__attribute__((cdecl)) *caller_pops)(void); // warning: the 'cdecl' attribute is ignored
__attribute__((ms_abi, stdcall)) void as_on_windows(void);
__attribute__((regparm(3))) void in_registers(void);

int main(void) {}
