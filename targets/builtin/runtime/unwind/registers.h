/* A frame's registers, by their DWARF numbers. */

#if defined __x86_64__
/* The last is the pointer into the shadow stack, which is 0 where the process has none. */
enum { STACK_POINTER = 7, PROGRAM_COUNTER = 16, SHADOW_POINTER = 17, REGISTER_COUNT };
#elif defined __aarch64__
enum { STACK_POINTER = 31, PROGRAM_COUNTER = 32, FIRST_FLOAT = 64, REGISTER_COUNT = 96 };
#elif defined __riscv
enum { STACK_POINTER = 2, FIRST_FLOAT = 32, PROGRAM_COUNTER = 64, REGISTER_COUNT };
#else
#error "the unwinder does not know this processor"
#endif
