#include "findings/history.h"

#include <math.h>

/* A site at one moment. */
struct sighting {
    const struct contents *first;
    struct block_total total;
    uint64_t untouched_bytes;
    struct claims claims;
    bool uniform; /* all zero or constant */
    bool counts;  /* as evidence */
};

typedef LIST(struct sighting) sighting_list;

struct judgement {
    const struct sighting *reference; /* NULL if the pattern is no finding */
    struct claim claim;
    bool fading;
    uint64_t snapshots_held, snapshots_live;
};

static void add_total(struct block_total *sum, struct block_total more)
{
    sum->blocks += more.blocks;
    sum->bytes += more.bytes;
    sum->resident_bytes += more.resident_bytes;
}

static double share_of(const struct claim *claim)
{
    return (double)claim->savable_bytes / (double)claim->total.resident_bytes;
}

static bool is_same_change(const struct claim *a, const struct claim *b)
{
    return a->element.size == b->element.size && a->element.kind == b->element.kind &&
           a->narrow_type.name == b->narrow_type.name && fabs(share_of(a) - share_of(b)) < 0.01;
}

static void merge_claim(struct claim *sum, const struct claim *claim)
{
    if (!claim->savable_bytes)
        return;
    struct claim lesser = *claim;
    if (!sum->savable_bytes ||
        (sum->trivial != claim->trivial ? sum->trivial
                                        : claim->savable_bytes > sum->savable_bytes)) {
        lesser = *sum;
        *sum = *claim;
    }
    if (lesser.savable_bytes &&
        (!patterns_have(claim->pattern, TRAIT_CHANGES_TYPE) || is_same_change(sum, &lesser))) {
        sum->savable_bytes += lesser.savable_bytes;
        add_total(&sum->total, lesser.total);
    }
}

/*
 * Zeros in a block that is being freed may be a wipe. The two ends of an untouched block are in RAM
 * for the sake of its neighbours.
 */
static bool proves_nothing(const struct contents *contents)
{
    const uint64_t two_pages = 8192;
    return (contents->at_free && contents->zero.resident_bytes == contents->total.resident_bytes) ||
           (contents->untouched_bytes > contents->total.resident_bytes &&
            contents->total.resident_bytes / two_pages < contents->total.blocks);
}

static void see(struct sighting *sighting, struct type_groups *types, const void *site,
                const struct contents *const *contents, size_t count)
{
    sighting->first = contents[0];
    uint64_t void_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        struct claims claims = type_groups_judge(types, site, contents[i]);
        add_total(&sighting->total, contents[i]->total);
        sighting->untouched_bytes += contents[i]->untouched_bytes;
        if (proves_nothing(contents[i])) {
            void_bytes += contents[i]->total.resident_bytes;
            continue;
        }
        for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
            merge_claim(&sighting->claims.of[pattern], &claims.of[pattern]);
    }
    const struct claim *of = sighting->claims.of;
    sighting->counts = sighting->total.resident_bytes > void_bytes;
    sighting->uniform = of[PATTERN_ZERO].savable_bytes + of[PATTERN_CONSTANT].savable_bytes >=
                        sighting->total.resident_bytes;
}

/* An array that still has its initial value does not speak against what it holds later. */
static bool holds(const struct sighting *sighting, enum pattern pattern)
{
    return sighting->claims.of[pattern].savable_bytes ||
           (sighting->uniform && (patterns_have(pattern, TRAIT_ALLOWS_CONSTANT) ||
                                  (patterns_have(pattern, TRAIT_ALLOWS_ZEROS) &&
                                   sighting->claims.of[PATTERN_ZERO].savable_bytes)));
}

/* Moments when the site held under half of its most say little of the memory that matters. */
static struct judgement weigh(const sighting_list *sightings, enum pattern pattern, uint64_t most)
{
    struct judgement judgement = {0};
    uint64_t held = 0, seen = 0, refuted = 0, largest = 0;
    LIST_EACH (sighting, *sightings) {
        const struct claim *claim = &sighting->claims.of[pattern];
        uint64_t resident = sighting->total.resident_bytes;
        bool holding = holds(sighting, pattern), in_snapshot = sighting->first->snapshot;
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

static bool is_better(const struct judgement *a, const struct judgement *b)
{
    if (!a->reference || !b->reference)
        return a->reference;
    return a->fading != b->fading ? b->fading
                                  : patterns_merit(&a->claim) > patterns_merit(&b->claim);
}

static void conclude(struct pool *pool, struct history *history, const sighting_list *sightings)
{
    struct judgement best = {0};
    unsigned steady = 0;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        struct judgement judgement = weigh(sightings, pattern, history->resident_bytes);
        steady |= (unsigned)(judgement.reference && !judgement.fading) << pattern;
        if (is_better(&judgement, &best))
            best = judgement;
    }
    if (!best.reference)
        return;
    history->claim = best.claim;
    history->fading = best.fading;
    history->snapshots_held = best.snapshots_held;
    history->snapshots_live = best.snapshots_live;
    history->site_blocks = best.reference->total.blocks;
    history->patterns = 1U << best.claim.pattern;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const struct claim *claim = &best.reference->claims.of[pattern];
        if (claim->savable_bytes && (claim->trivial || steady >> pattern & 1))
            history->patterns |= 1U << pattern;
    }
    LIST_EACH (sighting, *sightings) {
        uint64_t savable = sighting->claims.of[best.claim.pattern].savable_bytes;
        *LIST_ADD(pool, history->trend) = (struct trend_point){
            sighting->first->snapshot, sighting->first->time_ms, sighting->total.resident_bytes,
            savable < best.claim.savable_bytes ? savable : best.claim.savable_bytes};
    }
}

struct history history_judge(struct type_groups *types, const void *site,
                             const struct process *process, const struct contents *const *contents,
                             size_t count)
{
    struct history history = {.process = process, .contents = contents, .contents_count = count};
    struct pool scratch = {0};
    sighting_list sightings = {0};
    uint64_t most_touched = 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && contents[end]->snapshot &&
               contents[end]->snapshot == contents[first]->snapshot)
            end++;
        struct sighting *sighting = LIST_ADD(&scratch, sightings);
        see(sighting, types, site, contents + first, end - first);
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
