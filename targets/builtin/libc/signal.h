#ifndef _SIGNAL_H
#define _SIGNAL_H

#include <__system.h>

typedef int sig_atomic_t;

#define SIG_DFL ((void (*)(int))0)
#define SIG_IGN ((void (*)(int))1)
#define SIG_ERR ((void (*)(int))-1)

#define SIGINT 2
#define SIGILL 4
#define SIGABRT __PER_SYSTEM(6, 22)
#define SIGFPE 8
#define SIGSEGV 11
#define SIGTERM 15

void (*signal(int, void (*)(int)))(int);
int raise(int);

#endif
