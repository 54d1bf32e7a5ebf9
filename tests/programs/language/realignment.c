/* Gantry cannot realign a stack that its caller left misaligned, and says so. */
// targets: linux
__attribute__((force_align_arg_pointer)) void entry(void) {} // error: not supported
