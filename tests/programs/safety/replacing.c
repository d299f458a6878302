/* A program with its own versions of libc's functions, which count their calls. */
#include <time.h>

#include "safety.h"

static volatile int calls;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    free(filled(LARGE));
    *now = (struct timespec){.tv_sec = ++calls};
    return 0;
}

size_t strlen(const char *text)
{
    calls++;
    return (size_t)((const char *)rawmemchr(opaque((void *)text), 0) - text);
}

/* Only the private heap calls this one. */
int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    calls++;
    return pthread_mutex_lock(mutex);
}

static void counting(void)
{
    churn();
    witness("counted");
    snapshot();
    SAY("%d calls\n", calls);
}

CASES(CASE(counting))
