// targets: windows
// levels: -O0

__attribute__((stdcall)) void callee_pops(void);
__attribute__((sysv_abi, fastcall)) void as_on_linux(void); // warning: the 'fastcall' attribute is ignored

int main(void) {}
