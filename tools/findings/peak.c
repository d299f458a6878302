#include "findings/peak.h"

#include <math.h>

/* The kernel counts pages late, and a program allocates a little between any two looks. */
enum { NEAR_BYTES = 2 << 20, NEAR_PARTS = 16 };
/* In a process of many mappings, a rise above the last snapshot must be larger to get another. */
enum { RISE_PARTS = 8 };
/* One mark, read twice, can differ: redspy's own memory is taken off it. */
enum { DRIFT_BYTES = 1 << 20 };

/* A high point of RSS. */
struct moment {
    uint64_t rss_bytes, savable_bytes;
    uint64_t unseen_bytes; /* above the snapshots beside it, if far */
};

static uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t highest_snapshot(const struct process *process)
{
    uint64_t highest = 0;
    LIST_EACH (snapshot, process->scan->snapshots)
        if ((*snapshot)->has_account)
            highest = most(highest, (*snapshot)->rss_bytes);
    return highest;
}

const struct snapshot *peak_snapshot(const struct process *process)
{
    uint64_t highest = process->scan ? highest_snapshot(process) : 0;
    if (highest)
        LIST_EACH (snapshot, process->scan->snapshots)
            if ((*snapshot)->has_account && (*snapshot)->rss_bytes >= highest - highest / 100)
                return *snapshot;
    return NULL;
}

static bool is_near(struct moment seen, uint64_t rss, unsigned parts)
{
    return seen.rss_bytes && seen.rss_bytes + rss / parts + NEAR_BYTES >= rss;
}

/* The high-water mark, if it rose between two snapshots, either of which may be missing; else 0. */
static struct moment moment_between(struct moment before, struct moment after, uint64_t old_mark,
                                    uint64_t mark, uint64_t lasting_bytes)
{
    uint64_t beside = most(before.rss_bytes, after.rss_bytes);
    if (mark <= most(beside, old_mark))
        return (struct moment){0};
    struct moment moment = {mark, UINT64_MAX, 0};
    const struct moment sides[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (is_near(sides[i], mark, i ? NEAR_PARTS : RISE_PARTS) &&
            sides[i].savable_bytes < moment.savable_bytes)
            moment.savable_bytes = sides[i].savable_bytes;
    if (moment.savable_bytes != UINT64_MAX)
        return moment;
    if (mark <= old_mark + DRIFT_BYTES)
        return (struct moment){0};
    return (struct moment){mark, lasting_bytes, mark - beside};
}

static void add_moment(struct peak_outlook *outlook, struct moment moment, uint64_t *unseen_at_rest)
{
    uint64_t remaining = moment.rss_bytes - least(moment.savable_bytes, moment.rss_bytes);
    if (moment.rss_bytes > outlook->peak_bytes) {
        outlook->peak_bytes = moment.rss_bytes;
        outlook->unseen_bytes = moment.unseen_bytes;
    }
    if (remaining > outlook->remaining_bytes) {
        outlook->remaining_bytes = remaining;
        *unseen_at_rest = moment.unseen_bytes;
    }
}

/* What the allocator keeps, and no finding counts. */
static uint64_t kept_in(const struct snapshot *snapshot, const struct memory_totals *totals)
{
    uint64_t kept = snapshot->account[ACCOUNT_FREE];
    return kept - least(kept, totals->has_free_pages ? snapshot->free_page_bytes : 0);
}

/*
 * Memory that the allocator keeps would have been less if the blocks that left it had been. Given
 * that saving in the snapshot before, returns it in this one.
 */
static uint64_t saving_in_freed(const struct snapshot *before, const struct snapshot *snapshot,
                                uint64_t saving, const struct memory_totals *totals)
{
    if (!before)
        return 0;
    uint64_t kept = kept_in(snapshot, totals), grown = kept - least(kept, kept_in(before, totals)),
             gone = totals->savable_bytes[before->index] - totals->lasting_bytes[snapshot->index];
    return least(kept, saving + least(gone, grown));
}

struct peak_outlook peak_outlook(const struct process *process, const struct memory_totals *totals)
{
    if (!peak_snapshot(process))
        return (struct peak_outlook){.peak_bytes = process->peak_rss_bytes,
                                     .remaining_bytes = process->peak_rss_bytes};
    struct peak_outlook outlook = {0};
    uint64_t unseen = 0, freed = 0;
    const struct snapshot *last = NULL;
    struct moment before = {0};
    LIST_EACH (each, process->scan->snapshots) {
        const struct snapshot *snapshot = *each;
        freed = saving_in_freed(last, snapshot, freed, totals);
        struct moment now = {snapshot->rss_bytes, totals->savable_bytes[snapshot->index] + freed,
                             0};
        add_moment(&outlook,
                   moment_between(before, now, outlook.peak_bytes, snapshot->peak_rss_bytes,
                                  totals->lasting_bytes[snapshot->index]),
                   &unseen);
        add_moment(&outlook, now, &unseen);
        before = now;
        last = snapshot;
    }
    add_moment(
        &outlook,
        moment_between(before, (struct moment){0}, outlook.peak_bytes, process->peak_rss_bytes, 0),
        &unseen);
    outlook.unseen_bytes = most(outlook.unseen_bytes, unseen);
    outlook.missed_bytes = outlook.peak_bytes - highest_snapshot(process);
    return outlook;
}

/* The parent's snapshot that is most like the fork is the one whose data are as large. */
uint64_t peak_inherited_saving(const struct process *child, const struct process *parent,
                               const struct memory_totals *of_parent)
{
    const struct snapshot *peak = peak_snapshot(child), *nearest = NULL;
    uint64_t inherited = peak ? peak->unread[UNREAD_INHERITED] : 0;
    if (!inherited || !parent->scan)
        return 0;
    double fork_ms = child->start_ms - parent->start_ms;
    LIST_EACH (each, parent->scan->snapshots) {
        const uint64_t *account = (*each)->account;
        uint64_t data = account[ACCOUNT_HEAP] + account[ACCOUNT_MAPPED] + account[ACCOUNT_STATIC];
        uint64_t slack = inherited / NEAR_PARTS + NEAR_BYTES;
        if (data + slack >= inherited && data <= inherited + slack &&
            (!nearest || fabs((*each)->time_ms - fork_ms) < fabs(nearest->time_ms - fork_ms)))
            nearest = *each;
    }
    uint64_t savable = nearest ? of_parent->savable_bytes[nearest->index] : 0;
    return least(savable, inherited);
}
