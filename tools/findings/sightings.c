#include "findings/sightings.h"

#include <math.h>

void sightings_add_total(struct block_total *sum, struct block_total more)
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
        sum->unwritten_bytes += lesser.unwritten_bytes;
        sightings_add_total(&sum->total, lesser.total);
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
    *sighting =
        (struct sighting){contents, count, contents[0]->snapshot, .time_ms = contents[0]->time_ms};
    uint64_t void_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        struct claims claims = type_groups_judge(types, site, contents[i]);
        sightings_add_total(&sighting->total, contents[i]->total);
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

bool sightings_hold(const struct sighting *sighting, enum pattern pattern)
{
    return sighting->claims.of[pattern].savable_bytes ||
           (sighting->uniform && (patterns_have(pattern, TRAIT_ALLOWS_CONSTANT) ||
                                  (patterns_have(pattern, TRAIT_ALLOWS_ZEROS) &&
                                   sighting->claims.of[PATTERN_ZERO].savable_bytes)));
}

sighting_list sightings_of(struct pool *pool, struct type_groups *types, const void *site,
                           const struct site_records *records)
{
    const struct contents *const *contents = records->contents.items;
    size_t count = records->contents.count;
    sighting_list sightings = {0};
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && contents[end]->snapshot &&
               contents[end]->snapshot == contents[first]->snapshot)
            end++;
        see(LIST_ADD(pool, sightings), types, site, contents + first, end - first);
    }
    return sightings;
}
