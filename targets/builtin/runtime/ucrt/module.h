/* What the start-up code of programs and of DLLs shares. */
typedef void (*action)(void);

struct exit_table {
    action *first, *last, *end;
};

/* A DLL's exit handlers, which run when it is unloaded. A program has none of its own, and uses the UCRT's. */
extern struct exit_table *__gantry_exit_table;
extern char __mingw_module_is_dll;

/* Runs the initializers and constructors, and arranges for the destructors to run. Returns 0 if an initializer fails. */
int __gantry_construct(void);
