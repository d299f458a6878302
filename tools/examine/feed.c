#include "examine/feed.h"

#include <stdlib.h>
#include <string.h>

static char *copy_of(const struct feed *feed, size_t number)
{
    return feed->copies + number % FEED_COPIES * (feed->bytes + PAGE_BYTES);
}

static void fill(struct feed *feed, size_t number)
{
    char *copy = copy_of(feed, number);
    memset(copy + feed->bytes, 0, PAGE_BYTES);
    feed->is_whole[number % FEED_COPIES] =
        source_copy(feed->source, copy, feed->starts[number], feed->bytes) == (long)feed->bytes;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void *read_ahead(void *argument)
{
    struct feed *feed = argument;
    for (size_t number = 0; number < feed->count && !feed->is_closed; number++) {
        await(&feed->emptied);
        fill(feed, number);
        sem_post(&feed->filled);
    }
    return NULL;
}

void feed_open(struct feed *feed, const struct examination *examination, const uintptr_t *starts,
               size_t count, size_t bytes)
{
    *feed = (struct feed){examination->source, starts, count, bytes,
                          .copies = pool_malloc(FEED_COPIES * (bytes + PAGE_BYTES))};
    sem_init(&feed->filled, 0, 0);
    sem_init(&feed->emptied, 0, FEED_COPIES - 1);
    feed->reads_ahead =
        examination->may_read_ahead && !pthread_create(&feed->reader, NULL, read_ahead, feed);
}

const char *feed_next(struct feed *feed)
{
    size_t number = feed->taken++;
    if (feed->reads_ahead) {
        sem_post(&feed->emptied);
        await(&feed->filled);
    } else {
        fill(feed, number);
    }
    return feed->is_whole[number % FEED_COPIES] ? copy_of(feed, number) : NULL;
}

void feed_close(struct feed *feed)
{
    feed->is_closed = true;
    sem_post(&feed->emptied);
    if (feed->reads_ahead)
        pthread_join(feed->reader, NULL);
    free(feed->copies);
}
