#include "module.h"

int _crt_atexit(action handler);
int _register_onexit_function(struct exit_table *table, action handler);

struct exit_table *__gantry_exit_table;

int atexit(action handler) {
    return __gantry_exit_table ? _register_onexit_function(__gantry_exit_table, handler) : _crt_atexit(handler);
}

/* The linker makes GCC's lists, each with one entry before it and a null after it. */
extern action __CTOR_LIST__[], __DTOR_LIST__[];

/* Microsoft's constructors and destructors are in sections that sort between these pairs. */
__attribute__((used, section(".CRT$XCA"))) static const action first_constructor = 0;
__attribute__((used, section(".CRT$XCZ"))) static const action last_constructor = 0;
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
    run_between(&first_destructor, &last_destructor);
}

void __gantry_construct(void) {
    atexit(destruct);
    run_between(&first_constructor, &last_constructor);
    int count = 0;
    while (__CTOR_LIST__[count + 1])
        count++;
    while (count)
        __CTOR_LIST__[count--]();
}

/* MinGW's compilers call the first at the start of main, and Microsoft's refer to the second for floating point. */
void __main(void) {}
int _fltused;
