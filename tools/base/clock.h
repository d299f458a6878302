/* The time, in milliseconds. */
#ifndef REDSPY_BASE_CLOCK_H
#define REDSPY_BASE_CLOCK_H

#include <time.h>

static inline double clock_ms_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline double clock_now_ms(void)
{
    return clock_ms_of(CLOCK_MONOTONIC);
}

#endif
