#include <stdlib.h>

int shared;
static int counted, read;

void stop_if(int status) { if (status) exit(status); }
void stop_too(int status) { stop_if(status); }
void stop_weakly(int status) { stop_if(status); }
int count_if(int counts) { return counts ? ++counted : 0; }
int read_if(int counts) { return counts ? ++read : read; }
int *new_or_shared(int is_new) { return is_new ? malloc(sizeof(int)) : &shared; }
void set_shared(int value) { shared = value; }
