/* Lets a program with no console start at main. */
int *__p___argc(void);
char ***__p___argv(void);
char **_get_initial_narrow_environment(void);
int main(int count, char **arguments, char **environment);

int WinMain(void *module, void *previous, char *command_line, int show) {
    return main(*__p___argc(), *__p___argv(), _get_initial_narrow_environment());
}
