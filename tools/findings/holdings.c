#include "findings/holdings.h"

#include <math.h>

/* The site's contents in one snapshot: a part of its history's list. */
struct moment {
    size_t first, end;
    uint64_t resident_bytes;
};

static struct moment last_large_moment(const struct history *history)
{
    const struct contents *const *contents = history->contents;
    struct moment chosen = {0};
    uint64_t most = 0;
    for (size_t next = 0; next < history->contents_count;) {
        const struct snapshot *snapshot = contents[next]->snapshot;
        struct moment moment = {.first = next};
        for (; next < history->contents_count && contents[next]->snapshot == snapshot; next++)
            moment.resident_bytes += contents[next]->total.resident_bytes;
        moment.end = next;
        if (!snapshot || moment.resident_bytes < most / 2)
            continue;
        most = moment.resident_bytes > most ? moment.resident_bytes : most;
        chosen = moment;
    }
    return chosen;
}

/*
 * From the last snapshot before the site appeared. It ends with the last sight of the block: a
 * child that was forked after that may have been left with the very same pages.
 */
static struct span span_of(const struct history *history, const struct snapshot *last)
{
    const struct process *process = history->process;
    const struct scan_records *scan = process->scan;
    const struct contents *const *first = history->contents;
    while (!(*first)->snapshot)
        first++;
    size_t appeared = (*first)->snapshot->index;
    double start = appeared ? scan->snapshots.items[appeared - 1]->time_ms : 0;
    return (struct span){process->start_ms + start, process->start_ms + last->time_ms};
}

/* Duplicates need no allowance here, since equal blocks count once in a process. */
static double remaining_share(const struct history *history)
{
    const struct claim *claim = &history->claim;
    if (!claim->savable_bytes || claim->pattern == PATTERN_DUPLICATE)
        return 1;
    return fmax(0, 1 - (double)claim->savable_bytes / (double)claim->total.resident_bytes);
}

void holdings_add(struct pool *pool, const struct memory_site *site, const struct history *history,
                  holding_list *holdings)
{
    struct moment moment = last_large_moment(history);
    for (size_t i = moment.first; i < moment.end; i++) {
        const struct contents *contents = history->contents[i];
        LIST_EACH (block, contents->hashes)
            if (block->resident_bytes)
                *LIST_ADD(pool, *holdings) = (struct holding){
                    .process = history->process,
                    .site = site,
                    .block = *block,
                    .remaining_bytes =
                        (uint64_t)round(remaining_share(history) * (double)block->resident_bytes),
                    .span = span_of(history, contents->snapshot),
                };
    }
}
