// targets: linux
register int unnamed; // error: needs the name of its register
register long scratch asm("rax"); // error: cannot be in 'rax'; the choices are rbx
register long started asm("r12") = 1; // error: cannot have an initializer
register double real asm("r13"); // error: must be an integer or a pointer
register long fine asm("r14");
long *address(void) { return &fine; } // error: cannot take the address of the register variable
