/* What cannot be lowered is an error where it is used, and nowhere else. */
// targets: linux
// flags: -Wno-unused
typedef struct { _Alignas(128) int value; } Aligned;
typedef float Wide __attribute__((vector_size(32)));
void variadic(int, ...), touch(char *), take(Wide);
void forbidden(void) __attribute__((error("do not")));

static inline void never_used(Aligned aligned) { variadic(0, aligned); }
void never_reached(Aligned aligned) { if (0) variadic(0, aligned), forbidden(); }

void over_aligned(Aligned aligned) { variadic(0, aligned); } // error: aligned to more than 64 bytes
void huge(void) { char bytes[3000000000]; touch(bytes); } // error: too large for the stack
void in_register(Wide *wide) { __asm__("vsqrtps %0, %0" : "+x"(*wide)); } // error: cannot go in a register
int unknown(void) { return __builtin_cpu_supports("teleport"); } // error: 'teleport'
__attribute__((target("avx"))) void in_ymm(Wide wide); void narrow(Wide *wide) { in_ymm(*wide); } // error: its caller needs
void first(void) __asm__("same"), second(void) __asm__("same");
void first(void) {}
void second(void) {} // error: symbol 'same' is already defined
