#include "findings/history.h"

#include <math.h>
#include <string.h>

#include "findings/patterns/typed.h"
#include "findings/writes.h"

struct judgement {
    const struct sighting *reference; /* NULL unless it is a pattern of values */
    struct claim claim;               /* it saves nothing if the pattern is no finding */
    bool fading;
    uint64_t snapshots_held, snapshots_live;
};

/* Moments when the site held under half of its most say little of the memory that matters. */
static struct judgement weigh(const sighting_list *sightings, enum pattern pattern, uint64_t most)
{
    struct judgement judgement = {0};
    uint64_t held = 0, seen = 0, refuted = 0, largest = 0;
    LIST_EACH (sighting, *sightings) {
        const struct claim *claim = &sighting->claims.of[pattern];
        uint64_t resident = sighting->total.resident_bytes;
        bool holding = sightings_hold(sighting, pattern), in_snapshot = sighting->snapshot;
        if (!sighting->counts)
            continue;
        judgement.snapshots_live += in_snapshot;
        judgement.snapshots_held += in_snapshot && holding;
        held += holding;
        if (2 * resident < most || (patterns_have(pattern, TRAIT_COMPARES_BLOCKS) && !in_snapshot))
            continue;
        seen++;
        refuted += !holding;
        judgement.fading = !holding;
        /* The latest of those near the largest, since tables fill up. */
        if (claim->savable_bytes && !claim->trivial && resident >= largest - largest / 16) {
            largest = resident > largest ? resident : largest;
            judgement.reference = sighting;
        }
    }
    if (!judgement.reference || (held < 2 && seen > 1) ||
        (patterns_have(pattern, TRAIT_CHANGES_TYPE) && refuted))
        return (struct judgement){0};
    judgement.claim = judgement.reference->claims.of[pattern];
    return judgement;
}

static struct judgement judge_values(const struct history *history, const sighting_list *sightings,
                                     enum pattern pattern)
{
    struct judgement judgement = weigh(sightings, pattern, history->resident_bytes);
    if (!judgement.reference)
        return judgement;
    struct pool pool = {0};
    claim_list claims = {0};
    LIST_EACH (sighting, *sightings)
        if (sighting->claims.of[pattern].savable_bytes && !sighting->claims.of[pattern].trivial)
            *LIST_ADD(&pool, claims) = &sighting->claims.of[pattern];
    struct write_evidence evidence = writes_judge(history->process, &claims);
    pool_release(&pool);
    judgement.claim.writes = evidence.writes;
    return evidence.is_work_array && patterns_have(pattern, TRAIT_NEEDS_REST)
               ? (struct judgement){0}
               : judgement;
}

static struct judgement judge_site(struct pool *pool, const struct site_records *records,
                                   enum pattern pattern)
{
    struct judgement judgement = {.claim.pattern = pattern};
    if (pattern_table[pattern]->judge_site)
        pattern_table[pattern]->judge_site(pool, &judgement.claim, records);
    return judgement;
}

static bool is_better(const struct judgement *a, const struct judgement *b)
{
    if (!a->claim.savable_bytes || !b->claim.savable_bytes)
        return a->claim.savable_bytes;
    return a->fading != b->fading ? b->fading
                                  : patterns_merit(&a->claim) > patterns_merit(&b->claim);
}

static bool is_at_end(const struct sighting *sighting)
{
    for (size_t i = 0; i < sighting->count; i++)
        if (!sighting->snapshot || sighting->contents[i]->at_free)
            return true;
    const char *label = sighting->snapshot->label;
    return !strcmp(label, "exit") || !strcmp(label, "exec") || !strcmp(label, "signal") ||
           !strcmp(label, "script-end");
}

static void conclude(struct pool *pool, struct history *history, const sighting_list *sightings)
{
    struct judgement best = {0};
    unsigned steady = 0;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        struct judgement judgement = pattern_table[pattern]->judge
                                         ? judge_values(history, sightings, pattern)
                                         : judge_site(pool, history->records, pattern);
        if (typed_supersedes(history->records, pattern))
            judgement = (struct judgement){0};
        if (pattern_table[pattern]->judge_typed) {
            struct judgement typed = {.claim = typed_judge(pool, history->records, pattern)};
            judgement = typed.claim.savable_bytes ? typed : judgement;
        }
        steady |= (unsigned)(judgement.claim.savable_bytes && !judgement.fading) << pattern;
        if (is_better(&judgement, &best))
            best = judgement;
    }
    if (!best.claim.savable_bytes)
        return;
    history->claim = best.claim;
    history->fading = best.fading;
    history->snapshots_held = best.snapshots_held;
    history->snapshots_live = best.snapshots_live;
    history->trend = savings_over_time(pool, history->records, sightings, &best.claim);
    history->patterns = steady | 1U << best.claim.pattern;
    if (best.claim.typed) {
        LIST_EACH (point, history->trend)
            history->snapshots_held += point->savable_bytes && point->snapshot->typed;
        history->snapshots_live = history->snapshots_held;
        return;
    }
    if (!best.reference) {
        history->snapshots_live = history->trend.count;
        LIST_EACH (point, history->trend)
            history->snapshots_held += point->savable_bytes != 0;
        return;
    }
    history->site_blocks = best.reference->total.blocks;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const struct claim *claim = &best.reference->claims.of[pattern];
        if (claim->savable_bytes && claim->trivial)
            history->patterns |= 1U << pattern;
        else if (!claim->savable_bytes && pattern_table[pattern]->judge)
            history->patterns &= ~(1U << pattern);
    }
    const struct sighting *last = &sightings->items[sightings->count - 1];
    history->last_read_ms = is_at_end(last) ? NAN : last->time_ms;
}

struct history history_judge(struct type_groups *types, const void *site,
                             const struct site_records *records)
{
    struct history history = {.process = records->process, .last_read_ms = NAN, .records = records};
    struct pool scratch = {0};
    sighting_list sightings = sightings_of(&scratch, types, site, records);
    uint64_t most_touched = 0;
    LIST_EACH (sighting, sightings) {
        if (sighting->counts && sighting->total.resident_bytes > history.resident_bytes)
            history.resident_bytes = sighting->total.resident_bytes;
        /* Not its resident bytes: they leave out pages that it shares, or that cannot be told. */
        uint64_t bytes = sighting->total.bytes, untouched = sighting->untouched_bytes;
        uint64_t touched = bytes > untouched ? bytes - untouched : 0;
        if (touched >= most_touched) {
            most_touched = touched;
            history.untouched_bytes = sighting->untouched_bytes;
        }
    }
    conclude(types->pool, &history, &sightings);
    pool_release(&scratch);
    return history;
}
