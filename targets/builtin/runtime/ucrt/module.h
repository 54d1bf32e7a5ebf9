/* What the start-up code of programs and of DLLs shares. */
typedef void (*action)(void);

struct exit_table {
    action *first, *last, *end;
};

/* A DLL's exit handlers, which run when it is unloaded. A program has none of its own, and uses the UCRT's. */
extern struct exit_table *__gantry_exit_table;

/* Runs the constructors, and arranges for the destructors to run. */
void __gantry_construct(void);
