// What would change a program in a way that Gantry cannot is an error, and `__has_attribute` does not offer it.
#if __has_attribute(indirect_branch) || __has_attribute(noinit) || !__has_attribute(optimize)
#error
#endif
#if defined _WIN32 == (__has_attribute(ifunc) || __has_attribute(retain))
#error
#endif

__attribute__((indirect_branch("thunk"))) void retpoline(void) {} // error: not supported
__attribute__((function_return("thunk"))) void return_thunk(void) {} // error: not supported
__attribute__((noinit)) int survives_reset; // error: not supported

__attribute__((no_reorder)) void first(void) {}
__asm__(".globl first");
__asm__("after_first:"); // error: after the definitions before it
