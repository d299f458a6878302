#include "examine/crew.h"

#include <pthread.h>
#include <sched.h>

enum { BYTES_FOR_A_MEMBER = 4 << 20 };

size_t crew_size(const struct examination *examination, uint64_t bytes)
{
    cpu_set_t cpus;
    if (!examination->allows_threads || sched_getaffinity(0, sizeof cpus, &cpus))
        return 1;
    size_t size = 1;
    while (size < CREW_MOST_MEMBERS && size < (size_t)CPU_COUNT(&cpus) &&
           size < bytes / BYTES_FOR_A_MEMBER)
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
