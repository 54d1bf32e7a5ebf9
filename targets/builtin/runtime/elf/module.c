/* Names this program or shared library to atexit and its kin, so that unloading it runs its handlers. */
void *__dso_handle = &__dso_handle;

void __cxa_finalize(void *module) __attribute__((weak, visibility("default")));

__attribute__((destructor(101))) static void run_exit_handlers(void) {
    if (__cxa_finalize)
        __cxa_finalize(__dso_handle);
}
