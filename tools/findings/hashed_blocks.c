#include "findings/hashed_blocks.h"

#include <math.h>

/*
 * The site's contents in one snapshot, or one block as it was freed: a part of its history's list.
 */
struct moment {
    size_t first, end;
    uint64_t blocks, resident_bytes;
};

static struct moment moment_at(const struct history *history, size_t first)
{
    const struct contents *const *contents = history->records->contents.items;
    const struct snapshot *snapshot = contents[first]->snapshot;
    struct moment moment = {first, first, 0, 0};
    do {
        moment.blocks += contents[moment.end]->total.blocks;
        moment.resident_bytes += contents[moment.end++]->total.resident_bytes;
    } while (snapshot && moment.end < history->records->contents.count &&
             contents[moment.end]->snapshot == snapshot);
    return moment;
}

static struct moment last_large_moment(const struct history *history)
{
    struct moment chosen = {0};
    uint64_t most = 0;
    for (struct moment moment = {0}; moment.end < history->records->contents.count;) {
        moment = moment_at(history, moment.end);
        bool is_a_part =
            !history->records->contents.items[moment.first]->snapshot && chosen.blocks > 1;
        if (is_a_part || moment.resident_bytes < most / 2)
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
static struct interval interval_of(const struct history *history, const struct contents *last)
{
    const struct process *process = history->process;
    double start = 0;
    LIST_EACH (snapshot, process->scan->snapshots)
        if ((*snapshot)->time_ms < history->records->contents.items[0]->time_ms)
            start = (*snapshot)->time_ms;
    return (struct interval){process->start_ms + start, process->start_ms + last->time_ms};
}

/* Duplicates need no allowance here, since equal blocks count once in a process. Nor do a site's
 * uniform blocks, which have no hash. */
static double remaining_share(const struct history *history)
{
    const struct claim *claim = &history->claim;
    if (!claim->savable_bytes || patterns_have(claim->pattern, TRAIT_COMPARES_BLOCKS) ||
        (claim->pattern == PATTERN_ZERO && claim->contents->zero.blocks) ||
        (claim->pattern == PATTERN_CONSTANT && claim->contents->constant.blocks))
        return 1;
    return fmax(0, 1 - (double)claim->savable_bytes / (double)claim->total.resident_bytes);
}

void hashed_blocks_add(struct pool *pool, const struct memory_site *site,
                       const struct history *history, hashed_block_list *blocks)
{
    struct moment moment = last_large_moment(history);
    for (size_t i = moment.first; i < moment.end; i++) {
        const struct contents *contents = history->records->contents.items[i];
        LIST_EACH (block, contents->hashes)
            if (block->resident_bytes)
                *LIST_ADD(pool, *blocks) = (struct hashed_block){
                    .process = history->process,
                    .site = site,
                    .block = *block,
                    .remaining_bytes =
                        (uint64_t)round(remaining_share(history) * (double)block->resident_bytes),
                    .interval = interval_of(history, contents),
                };
    }
}
