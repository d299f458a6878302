/* The allocator's headers and rounding are a large part of what tiny blocks cost. */
#include "findings/patterns/claim.h"
#include "findings/patterns/typed.h"

static uint64_t saving_of(const struct live_site *listing)
{
    return listing->total.blocks > 1 && 3 * listing->overhead_bytes >= listing->total.resident_bytes
               ? listing->overhead_bytes
               : 0;
}

static uint64_t saving_in(const struct claim *claim, const struct site_records *records,
                          const struct snapshot *snapshot)
{
    (void)claim;
    uint64_t sum = 0;
    LIST_EACH (listing, records->listings)
        sum += (*listing)->snapshot == snapshot ? saving_of(*listing) : 0;
    return sum;
}

/* It is judged where the site is largest. Unrelated call paths have no pool in common. */
static void judge_site(struct pool *pool, struct claim *claim, const struct site_records *records)
{
    const struct live_site *largest = NULL;
    LIST_EACH (listing, records->listings)
        if (!largest || (*listing)->total.resident_bytes > largest->total.resident_bytes)
            largest = *listing;
    if (!largest || !saving_of(largest) || (largest->object.merged && !largest->object.context))
        return;
    claim_of_site(pool, claim, &largest->object, largest->total, largest->estimated);
    claim->savable_bytes = saving_of(largest);
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    uint64_t blocks = claim->total.blocks;
    advice->shape =
        pool_format(pool, "%s%s of %s on average", claim->contents->estimated ? "about " : "",
                    phrase_plural(blocks, "block").text,
                    phrase_plural((claim->total.bytes + blocks / 2) / blocks, "byte").text);
    advice->evidence =
        pool_format(pool, "headers and rounding add %s to each",
                    phrase_plural((claim->savable_bytes + blocks / 2) / blocks, "byte").text);
    advice->change = "take them from a pool or an arena, or store them by value in an array";
}

const struct pattern_rules overhead_pattern = {
    .name = "overhead",
    .summary = "Small blocks cost much in headers and links",
    .ease = 0.7,
    .judge_site = judge_site,
    .saving_in = saving_in,
    .advise = advise,
    .judge_typed = typed_overhead,
};
