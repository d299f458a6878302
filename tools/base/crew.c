#include "base/crew.h"

#include <pthread.h>
#include <sched.h>

size_t crew_size(size_t wanted)
{
    cpu_set_t cpus;
    size_t cores = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : (size_t)CPU_COUNT(&cpus),
           size = 1;
    while (size < CREW_MOST_MEMBERS && size < cores && size < wanted)
        size++;
    return size;
}

void crew_run(void *(*work)(void *member), void *members, size_t count, size_t size)
{
    pthread_t threads[CREW_MOST_MEMBERS];
    size_t started = 0;
    while (started + 1 < count &&
           !pthread_create(&threads[started], NULL, work, (char *)members + started * size))
        started++;
    for (size_t i = started; i < count; i++)
        work((char *)members + i * size);
    while (started)
        pthread_join(threads[--started], NULL);
}
