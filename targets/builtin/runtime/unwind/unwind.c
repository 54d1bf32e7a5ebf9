/* What static glibc needs of an unwinder, for C. Ending or cancelling a thread reports the end of the stack at once,
   upon which glibc runs the handlers of pthread_cleanup_push by longjmp. A backtrace is empty. */

enum { END_OF_STACK = 5, CONTINUE_UNWIND = 8 };
enum { CLEANUP_PHASE = 2, FORCE_UNWIND = 8, AT_END_OF_STACK = 16 };

typedef int stop_function(int version, int actions, unsigned long class, void *exception, void *context, void *argument);

int _Unwind_ForcedUnwind(unsigned long *exception, stop_function *stop, void *argument) {
    stop(1, CLEANUP_PHASE | FORCE_UNWIND | AT_END_OF_STACK, *exception, exception, 0, argument);
    return END_OF_STACK;
}

int _Unwind_Backtrace(void *trace, void *argument) { return END_OF_STACK; }
unsigned long _Unwind_GetCFA(void *context) { return 0; }
unsigned long _Unwind_GetIP(void *context) { return 0; }

/* No landing pad is ever entered, so neither of these is reached. */
void _Unwind_Resume(void *exception) { __builtin_trap(); }
int __gcc_personality_v0(void) { return CONTINUE_UNWIND; }
