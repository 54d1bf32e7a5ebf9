__attribute__((optimize("unroll-loops,no-tree-vectorize", "Os"))) void tuned(void) {}
__attribute__((optimize("PIC"))) void not_for_a_function(void) {} // warning: ignoring '-fPIC'
__attribute__((optimize("no-such-thing"))) void unknown(void) {} // warning: ignoring '-fno-such-thing'
__attribute__((optimize("short-enums"))) void only_for_a_file(void) {} // error: only on the command line
__attribute__((optimize("stack-check"))) void refused(void) {} // error: not supported
__attribute__((optimize("O9x"))) void no_level(void) {} // error: the levels are
#pragma GCC pop_options // warning: no matching 'push_options'
