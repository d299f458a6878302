/*
 * workers MODE: three forked workers each use a table, and take a snapshot.
 *   private    each fills its own, and all are alive together
 *   in-turn    the same, but each ends before the next starts
 *   different  each fills its own with other values
 *   diverging  each fills its own alike, and later changes it
 *   inherited  the parent fills it before it forks
 *   orphaned   the same, but the parent exits, and one child is left with the pages
 *   mapped     it is one shared mapping, which each fills
 */
#include <pthread.h>
#include <redspy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/many/arrays.h"

#pragma weak redspy_snapshot

enum { WORKERS = 3, BYTES = 2 * MIB };

static const char *mode;

static int is(const char *name)
{
    return !strcmp(mode, name);
}

static void *map_shared(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

KEPT void *make_table(uint64_t seed)
{
    void *table = is("mapped") ? map_shared(BYTES) : malloc(BYTES);
    fill_noise(table, BYTES, seed);
    return table;
}

static void work(uint64_t number, void *table, pthread_barrier_t *barrier)
{
    if (!table)
        table = make_table(is("different") ? number : 0);
    if (is("mapped"))
        fill_noise(table, BYTES, 0);
    pthread_barrier_wait(barrier);
    redspy_snapshot("working");
    pthread_barrier_wait(barrier);
    if (is("diverging"))
        *(volatile uint64_t *)table = number;
    exit(0);
}

/* The pipe closes when the parent is gone. */
static int orphan(void)
{
    int ends[2];
    char byte;
    if (pipe(ends))
        return 1;
    if (fork() != 0)
        return usleep(20000);
    close(ends[1]);
    return read(ends[0], &byte, 1) || redspy_snapshot("orphaned");
}

int main(int count, char **arguments)
{
    mode = arguments[count - 1];
    pthread_barrier_t *barrier = map_shared(sizeof *barrier);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(barrier, &attributes, is("in-turn") ? 1 : WORKERS);
    void *table = is("inherited") || is("orphaned") || is("mapped") ? make_table(0) : NULL;
    if (is("orphaned"))
        return orphan();
    for (uint64_t number = 0; number < WORKERS; number++) {
        if (fork() == 0)
            work(number, table, barrier);
        if (is("in-turn"))
            wait(NULL);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
