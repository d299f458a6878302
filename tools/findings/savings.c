#include "findings/savings.h"

#include <math.h>

#include "findings/patterns/claim.h"
#include "findings/patterns/typed.h"
#include "profile/python.h"

/* How well a sighting speaks for blocks that were not read. */
enum likeness { UNRELATED, FEWER_BLOCKS, SAME_SITE, SAME_SIZE, SAME_BLOCK };

struct subject {
    const struct site_records *records;
    const sighting_list *sightings;
    enum pattern pattern;
    bool by_size; /* the site's blocks of other sizes are unrelated */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static double fullness(struct block_total total)
{
    return (double)total.resident_bytes / ((double)total.bytes + 1);
}

/* Blocks that have yet to be filled say nothing of what they will hold. */
static bool is_telling(const struct subject *subject, const struct sighting *sighting)
{
    return sighting->counts &&
           (sighting->claims.of[subject->pattern].savable_bytes ||
            !sightings_hold(sighting, subject->pattern)) &&
           (sighting->snapshot || !patterns_have(subject->pattern, TRAIT_COMPARES_BLOCKS));
}

static enum likeness likeness_of(const struct subject *subject, const struct sighting *sighting,
                                 const struct live_site *live)
{
    if (!is_telling(subject, sighting) || 2 * fullness(sighting->total) < fullness(live->total))
        return UNRELATED;
    /* Copies are not scaled up, so a look at a site that has since grown tells the least. */
    if (patterns_have(subject->pattern, TRAIT_COMPARES_BLOCKS) && !subject->by_size &&
        sighting->total.blocks + sighting->total.blocks / 8 + 1 < live->total.blocks)
        return FEWER_BLOCKS;
    enum likeness likeness = subject->by_size ? UNRELATED : SAME_SITE;
    for (size_t i = 0; i < sighting->count; i++) {
        if (live->block != MODEL_UNKNOWN && sighting->contents[i]->block == live->block)
            return SAME_BLOCK;
        if (sighting->contents[i]->object.bytes == live->object.bytes)
            likeness = SAME_SIZE;
    }
    return likeness;
}

static const struct sighting *nearest_sighting(const struct subject *subject,
                                               const struct live_site *live)
{
    const struct sighting *nearest = NULL;
    enum likeness best = FEWER_BLOCKS;
    double distance = INFINITY;
    LIST_EACH (sighting, *subject->sightings) {
        enum likeness likeness = likeness_of(subject, sighting, live);
        double apart = fabs(sighting->time_ms - live->snapshot->time_ms);
        if (likeness > best || (likeness == best && apart < distance)) {
            nearest = sighting;
            best = likeness;
            distance = apart;
        }
    }
    return nearest;
}

static bool is_live(const struct contents *original, const struct snapshot *snapshot)
{
    LIST_EACH (site, snapshot->sites)
        if (original->block != MODEL_UNKNOWN && (*site)->block == original->block)
            return true;
    return false;
}

/* Any block that has gone since may have been a copy, or the original of one. */
static uint64_t carry_copies(const struct sighting *sighting, const struct claim *claim,
                             const struct live_site *live)
{
    const struct contents *original = claim_original(claim);
    uint64_t then = sighting->total.resident_bytes,
             gone = then - least(then, live->total.resident_bytes);
    if (original && !is_live(original, live->snapshot))
        return 0;
    return claim->savable_bytes - least(claim->savable_bytes, gone);
}

static uint64_t carry(const struct subject *subject, const struct live_site *live)
{
    const struct sighting *sighting = nearest_sighting(subject, live);
    if (!sighting)
        return 0;
    const struct claim *claim = &sighting->claims.of[subject->pattern];
    if (claim->savable_bytes && live->needless_bytes)
        return live->needless_bytes;
    const struct python_data *python = live->object.python; /* its copies lie within it */
    if (claim->savable_bytes && patterns_have(subject->pattern, TRAIT_COMPARES_BLOCKS) &&
        !(python && python->repeats.count))
        return carry_copies(sighting, claim, live);
    double share = fmin(1, (double)claim->savable_bytes / (double)sighting->total.resident_bytes);
    uint64_t bytes = (uint64_t)(share * (double)live->total.resident_bytes + 0.5);
    return subject->by_size ? least(bytes, claim->savable_bytes) : bytes;
}

/* A new type shrinks a block whatever it holds, so also before it is filled or once it is wiped. */
static uint64_t saving_when_read(const struct subject *subject, const struct sighting *sighting)
{
    if (!sighting->snapshot || is_telling(subject, sighting) ||
        !patterns_have(subject->pattern, TRAIT_CHANGES_TYPE))
        return sighting->claims.of[subject->pattern].savable_bytes;
    const struct contents *first = sighting->contents[0];
    return carry(subject, &(struct live_site){sighting->snapshot, first->object, first->block,
                                              .total = sighting->total});
}

static int compare_points(const void *left, const void *right)
{
    const struct trend_point *a = left, *b = right;
    int order = ORDER(a->time_ms, b->time_ms);
    return order ? order
                 : ORDER(a->snapshot ? a->snapshot->index : SIZE_MAX,
                         b->snapshot ? b->snapshot->index : SIZE_MAX);
}

/* The threads of an OpenMP region share a site, but each may be listed or read on its own. */
static void join_points(trend_list *trend, uint64_t most)
{
    LIST_SORT(*trend, compare_points);
    size_t kept = 0;
    LIST_EACH (point, *trend) {
        if (kept && point->snapshot && point->snapshot == trend->items[kept - 1].snapshot) {
            trend->items[kept - 1].resident_bytes += point->resident_bytes;
            trend->items[kept - 1].savable_bytes += point->savable_bytes;
        } else {
            trend->items[kept++] = *point;
        }
    }
    trend->count = kept;
    LIST_EACH (point, *trend)
        point->savable_bytes = least(point->savable_bytes, most);
}

static void add_point(struct pool *pool, trend_list *trend, const struct snapshot *snapshot,
                      uint64_t resident, uint64_t savable)
{
    *LIST_ADD(pool, *trend) = (struct trend_point){snapshot, snapshot->time_ms, resident, savable};
}

static trend_list trend_of_values(struct pool *pool, const struct subject *subject)
{
    trend_list trend = {0};
    LIST_EACH (sighting, *subject->sightings)
        *LIST_ADD(pool, trend) = (struct trend_point){sighting->snapshot, sighting->time_ms,
                                                      sighting->total.resident_bytes,
                                                      saving_when_read(subject, sighting)};
    LIST_EACH (live, subject->records->listings)
        if (!(*live)->read_bytes)
            add_point(pool, &trend, (*live)->snapshot, (*live)->total.resident_bytes,
                      carry(subject, *live));
    return trend;
}

static trend_list trend_of_site(struct pool *pool, const struct site_records *records,
                                const struct claim *claim)
{
    trend_list trend = {0};
    LIST_EACH (live, records->listings)
        add_point(pool, &trend, (*live)->snapshot, (*live)->total.resident_bytes, 0);
    LIST_EACH (snapshot, records->process->scan->snapshots) {
        uint64_t savable = pattern_table[claim->pattern]->saving_in(claim, records, *snapshot);
        if (savable)
            add_point(pool, &trend, *snapshot, records->listings.count ? 0 : savable, savable);
    }
    return trend;
}

trend_list savings_over_time(struct pool *pool, const struct site_records *records,
                             const sighting_list *sightings, const struct claim *claim)
{
    const struct pattern_rules *rules = pattern_table[claim->pattern];
    struct subject subject = {records, sightings, claim->pattern,
                              type_groups_go_by_size(records->object)};
    trend_list trend = claim->typed       ? typed_trend(pool, claim)
                       : rules->saving_in ? trend_of_site(pool, records, claim)
                                          : trend_of_values(pool, &subject);
    /* Passing copies of a column shrink with it. */
    join_points(&trend, records->object->python ? UINT64_MAX : claim->savable_bytes);
    return trend;
}
