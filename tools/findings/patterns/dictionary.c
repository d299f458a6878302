/* There are few distinct values. */
#include <inttypes.h>

#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    if (!claim_has_numbers(claim))
        return;
    const struct width_figures *figures = claim->figures;
    uint64_t distinct = claim->contents->figures.distinct;
    if (!distinct || distinct > 65536 || claim->contents->figures.size != figures->size)
        return;
    /* Packing codes into less than a byte is worth advising only where nothing else would save. */
    claim->code_bits = figures->size == 1 ? 1 : 8;
    while (distinct > (uint64_t)1 << claim->code_bits)
        claim->code_bits *= 2;
    claim_shrink_to(claim, (double)figures->elements * (double)claim->code_bits / 8 +
                               (double)(distinct * figures->size));
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    advice->evidence =
        pool_copy(pool, phrase_plural(claim->contents->figures.distinct, "distinct value").text);
    advice->change = pool_format(pool,
                                 "keep the values in a table, and store %" PRIu64
                                 "-bit indexes into it; that count holds for this input only",
                                 claim->code_bits);
}

const struct pattern_rules dictionary_pattern = {
    .name = "dictionary",
    .summary = "An array holds few distinct values",
    .ease = 0.9,
    .traits = TRAIT_CHANGES_TYPE | TRAIT_ENCODES | TRAIT_ALLOWS_ZEROS | TRAIT_ALLOWS_CONSTANT,
    .judge = judge,
    .advise = advise,
};
