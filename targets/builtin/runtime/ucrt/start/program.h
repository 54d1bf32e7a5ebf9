/* A program's entry point. The includer defines ENTRY, the function to call as MAIN, and perhaps WIDE and WINDOWED. */
#include "../module.h"

#ifdef WIDE
#define FOR_WIDTH(before, after) before##_wide_##after
#define ARGUMENTS __p___wargv
#else
#define FOR_WIDTH(before, after) before##_narrow_##after
#define ARGUMENTS __p___argv
#endif

enum { CONSOLE_PROGRAM = 1, WINDOWED_PROGRAM = 2, UNEXPANDED_ARGUMENTS = 1, SHOW_DEFAULT = 10, INITIALIZER_FAILED = 255 };

struct exception {
    unsigned long *code;
};

void _set_app_type(int type);
int _set_printf_count_output(int allowed);
int FOR_WIDTH(_configure, argv)(int mode);
int FOR_WIDTH(_initialize, environment)(void);
void *FOR_WIDTH(_get_initial, environment)(void);
void *FOR_WIDTH(_get, winmain_command_line)(void);
int *__p___argc(void);
void **ARGUMENTS(void);
int _seh_filter_exe(unsigned long code, struct exception *exception);
void *SetUnhandledExceptionFilter(int (*filter)(struct exception *));
void exit(int status);

/* Turns a fault into the signal that the program has a handler for. */
static int deliver_signal(struct exception *exception) { return _seh_filter_exe(*exception->code, exception); }

static void start(int type) {
    _set_app_type(type);
    _set_printf_count_output(1);
    SetUnhandledExceptionFilter(deliver_signal);
    FOR_WIDTH(_configure, argv)(UNEXPANDED_ARGUMENTS);
    FOR_WIDTH(_initialize, environment)();
    if (!__gantry_construct())
        exit(INITIALIZER_FAILED);
}

#ifdef WINDOWED
extern char __ImageBase[];
int MAIN(void *module, void *previous, void *command_line, int show);

void ENTRY(void) {
    start(WINDOWED_PROGRAM);
    exit(MAIN(__ImageBase, 0, FOR_WIDTH(_get, winmain_command_line)(), SHOW_DEFAULT));
}
#else
int MAIN(int count, char **arguments, char **environment);

void ENTRY(void) {
    start(CONSOLE_PROGRAM);
    exit(MAIN(*__p___argc(), *ARGUMENTS(), FOR_WIDTH(_get_initial, environment)()));
}
#endif
