/* A DLL's entry point. */
#include "module.h"

enum { PROCESS_DETACH, PROCESS_ATTACH };

int _initialize_onexit_table(struct exit_table *table);
int _execute_onexit_table(struct exit_table *table);

__attribute__((weak)) int DllMain(void *module, unsigned long reason, void *reserved) { return 1; }

int DllMainCRTStartup(void *module, unsigned long reason, void *reserved) {
    static struct exit_table table;
    if (reason == PROCESS_ATTACH) {
        __mingw_module_is_dll = 1;
        _initialize_onexit_table(__gantry_exit_table = &table);
        if (!__gantry_construct())
            return 0;
    }
    int result = DllMain(module, reason, reserved);
    if (reason == PROCESS_DETACH)
        _execute_onexit_table(&table);
    return result;
}
