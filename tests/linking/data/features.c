/* What a linker must get right in any program. `other.c` is the second half. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern _Thread_local int per_thread;
extern int absent(void) __attribute__((weak));
int weak_only(void), from_archive(void);

int common_variable __attribute__((common, aligned(64)));
char zeroed[1 << 20];
static char order[8];
static const char *const words[] = {"relocated", "pointers"};

int overridden(void) { return 1; }

__attribute__((constructor)) static void third(void) { strcat(order, "3"); }
__attribute__((constructor(300))) static void second(void) { strcat(order, "2"); }
__attribute__((constructor(200))) static void first(void) { strcat(order, "1"); }
__attribute__((destructor)) static void finish(void) { puts("destructor"); }
static void at_exit(void) { puts("atexit"); }

static int large_frame(int size) {
    volatile char frame[300000];
    frame[0] = frame[size] = 2;
    return frame[0] + frame[size];
}

int main(int count, char **arguments) {
    volatile unsigned __int128 wide = (unsigned __int128)21 << 70;
    volatile size_t common_address = (size_t)&common_variable;
    atexit(at_exit);
    per_thread += count;
    printf("%s %s %s\n", order, words[count - 1], words[count]);
    printf("%d %d %d %d\n", overridden(), weak_only(), absent ? absent() : -1, from_archive());
    printf("%d %d %d\n", per_thread, (int)(common_address % 64), zeroed[count << 19]);
    printf("%d %d\n", large_frame(count), (int)(wide / (wide / 7)));
    return 0;
}
