int outside = 3, table[] = {10, 20, 30};
_Thread_local int thread_outside = 7;
int twice(int value) { return 2 * value; }
int *thread_address(void) { return &thread_outside; }
