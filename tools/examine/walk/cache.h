/*
 * A source's memory for scattered reads. Pages that are not in RAM are never touched, and read as
 * zeros, as does whatever cannot be read.
 */
#ifndef REDSPY_WALK_CACHE_H
#define REDSPY_WALK_CACHE_H

#include <string.h>

#include "examine/examination.h"
#include "measure/pages.h"

enum { CACHE_VIEW_BYTES = PAGE_BYTES, CACHE_WINDOW_BYTES = 128 << 10 };

/* No process has memory below this, so a variable that is in registers is put together there. */
enum { CACHE_SCRATCH = 1024, CACHE_SCRATCH_BYTES = 1024 };

struct cache {
    struct pages pages;
    run_list runs; /* the snapshot's */
    size_t last_run;
    char *lines;
    uintptr_t *numbers; /* of what each line holds, plus 1 */
    size_t line_count;
    size_t spare_lines; /* until so many have been read, more than is asked for displaces little */
    const struct region *plain; /* the last one found whose absent pages are zeros */
    uintptr_t window_start;
    size_t window_bytes;
    char window[CACHE_WINDOW_BYTES], joined[CACHE_VIEW_BYTES], scratch[CACHE_SCRATCH_BYTES];
};

/* It takes up to `most_bytes`, and less where memory is short. */
void cache_open(struct cache *cache, const struct examination *examination, uint64_t most_bytes);
void cache_close(struct cache *cache);

/* At most CACHE_VIEW_BYTES, or any part of the window. Valid until the next call. */
const char *cache_view(struct cache *cache, uintptr_t address, size_t bytes);

/* Whether no zeros stand in there for what is swapped out, or is still in its file. */
bool cache_has_values(struct cache *cache, uintptr_t address, uint64_t bytes);

/* Has the processor fetch what is held of an address, while other work goes on. */
void cache_expect(const struct cache *cache, uintptr_t address);

/* Reads a part of a large block into the window, so that the lines are spared. */
void cache_stream(struct cache *cache, uintptr_t address, size_t bytes);

/* An unsigned one, of up to 8 bytes. */
static inline uint64_t cache_number(struct cache *cache, uintptr_t address, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, cache_view(cache, address, bytes), bytes);
    return number;
}

static inline uint64_t cache_word(struct cache *cache, uintptr_t address)
{
    return cache_number(cache, address, sizeof(uint64_t));
}

#endif
