#ifndef _TIME_H
#define _TIME_H

#include <__system.h>
#define __need_size_t
#define __need_NULL
#include <stddef.h>

typedef long clock_t;
typedef __INT64_TYPE__ time_t;

#define CLOCKS_PER_SEC ((clock_t)__PER_SYSTEM(1000000, 1000))

struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
#ifndef __UCRT
    long tm_gmtoff;
    const char *tm_zone;
#endif
};

clock_t clock(void);
time_t time(time_t *);
double difftime(time_t, time_t);
time_t mktime(struct tm *);
struct tm *gmtime(const time_t *);
struct tm *localtime(const time_t *);
char *asctime(const struct tm *);
char *ctime(const time_t *);
size_t strftime(char *__restrict, size_t, const char *__restrict, const struct tm *__restrict);

#ifdef __HAS_C11
struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

#define TIME_UTC 1
int timespec_get(struct timespec *, int);
#endif

#ifdef __HAS_C23
time_t timegm(struct tm *);
struct tm *gmtime_r(const time_t *__restrict, struct tm *__restrict);
struct tm *localtime_r(const time_t *__restrict, struct tm *__restrict);
#endif

#endif
