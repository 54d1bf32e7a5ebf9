#include "module.h"

int _crt_atexit(action handler);
int _register_onexit_function(struct exit_table *table, action handler);

struct exit_table *__gantry_exit_table;

int atexit(action handler) {
    return __gantry_exit_table ? _register_onexit_function(__gantry_exit_table, handler) : _crt_atexit(handler);
}

/* Microsoft's form of it, and what a sysroot's libraries ask of the start-up code. */
__attribute__((weak)) action _onexit(action handler) { return atexit(handler) ? 0 : handler; }
char __mingw_module_is_dll;

/* The linker makes GCC's lists, each with one entry before it and a null after it. */
extern action __CTOR_LIST__[], __DTOR_LIST__[];

/* Microsoft's initializers, constructors and destructors are in sections that sort between these pairs. */
typedef int (*initializer)(void);
__attribute__((used, section(".CRT$XIA"))) static const initializer first_initializer = 0;
__attribute__((used, section(".CRT$XIZ"))) static const initializer last_initializer = 0;
__attribute__((used, section(".CRT$XCA"))) static const action first_constructor = 0;
__attribute__((used, section(".CRT$XCZ"))) static const action last_constructor = 0;
__attribute__((used, section(".CRT$XPA"))) static const action first_early_destructor = 0;
__attribute__((used, section(".CRT$XPZ"))) static const action last_early_destructor = 0;
__attribute__((used, section(".CRT$XTA"))) static const action first_destructor = 0;
__attribute__((used, section(".CRT$XTZ"))) static const action last_destructor = 0;

/* The pointer is volatile because the compiler cannot know that it stays inside one array. */
static void run_between(const action *volatile next, const action *last) {
    for (; next != last; next++) {
        if (*next)
            (*next)();
    }
}

static void destruct(void) {
    for (action *destructor = __DTOR_LIST__ + 1; *destructor; destructor++)
        (*destructor)();
    run_between(&first_early_destructor, &last_early_destructor);
    run_between(&first_destructor, &last_destructor);
}

int __gantry_construct(void) {
    for (const initializer *volatile next = &first_initializer; next != &last_initializer; next++) {
        if (*next && (*next)() != 0)
            return 0;
    }
    atexit(destruct);
    run_between(&first_constructor, &last_constructor);
    int count = 0;
    while (__CTOR_LIST__[count + 1])
        count++;
    while (count)
        __CTOR_LIST__[count--]();
    return 1;
}

/* MinGW's compilers call the first at the start of main, and Microsoft's refer to the second for floating point. */
void __main(void) {}
int _fltused;
