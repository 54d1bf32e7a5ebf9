_Thread_local int per_thread = 41;
int common_variable __attribute__((common, aligned(64)));

int unused_function(void) { return 5; }
__attribute__((weak)) int overridden(void) { return 2; }
__attribute__((weak)) int weak_only(void) { return 3; }
int from_archive(void) { return 4; }
