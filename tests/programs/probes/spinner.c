/*
 * A library whose constructor starts threads that divide until told to stop.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "probes.h"

#ifndef FILL
#define FILL sigemptyset
#endif

static pthread_t threads[3];
static atomic_ulong rounds;
static atomic_bool stop;

static void *spin(void *argument)
{
    for (uint64_t i = 0; !stop; i++, rounds++)
        if (divide(i * 7, 7) + divide(i * 4, 4) != 2 * i)
            abort();
    return argument;
}

__attribute__((constructor)) static void start(void)
{
    sigset_t all, previous;
    FILL(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, spin, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    while (!rounds)
        ;
}

int spinner_stop(void)
{
    for (unsigned long goal = rounds + 1000; rounds < goal;)
        ;
    stop = 1;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
