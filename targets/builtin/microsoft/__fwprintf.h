/* Newer MinGW takes this one from a library, which cannot know what %s means in the file that calls it. */
#if !defined _GANTRY_FWPRINTF_H && !defined RC_INVOKED
#define _GANTRY_FWPRINTF_H

__attribute__((__unused__)) static __inline__ int fwprintf(FILE *__restrict __stream, const wchar_t *__restrict __format, ...) {
    __builtin_va_list __arguments;
    int __length;
    __builtin_va_start(__arguments, __format);
    __length = vfwprintf(__stream, __format, __arguments);
    __builtin_va_end(__arguments);
    return __length;
}

#endif
