/* Copies of equal stretches of a process, in order. Where it may, another thread reads ahead. */
#ifndef REDSPY_EXAMINE_FEED_H
#define REDSPY_EXAMINE_FEED_H

#include <pthread.h>
#include <semaphore.h>

#include "examine/examination.h"

enum { FEED_COPIES = 3 };

struct feed {
    struct source *source;
    const uintptr_t *starts;
    size_t count, bytes, taken;
    char *copies;
    bool is_whole[FEED_COPIES];

    bool reads_ahead;
    _Atomic bool is_closed;
    pthread_t reader;
    sem_t filled, emptied;
};

void feed_open(struct feed *feed, const struct examination *examination, const uintptr_t *starts,
               size_t count, size_t bytes);

/* Valid until the next call, and followed by a page of zeros. NULL if it could not be read. */
const char *feed_next(struct feed *feed);

void feed_close(struct feed *feed);

#endif
