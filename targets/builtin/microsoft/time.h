/* Adds what C23 has and MinGW lacks. */
#include <__system.h>
#include_next <time.h>

#ifdef __HAS_C23
time_t timegm(struct tm *);
#ifndef _POSIX_THREAD_SAFE_FUNCTIONS
struct tm *gmtime_r(const time_t *__restrict, struct tm *__restrict);
struct tm *localtime_r(const time_t *__restrict, struct tm *__restrict);
#endif
#endif
