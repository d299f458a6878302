/* Equal blocks are live together. */
#include "findings/patterns/claim.h"
#include "findings/patterns/typed.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    claim->savable_bytes = claim->contents->copies.resident_bytes;
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    uint64_t copies = claim->contents->copies.blocks;
    advice->evidence = claim->total.blocks == 1
                           ? "equal to another live block"
                           : pool_format(pool, "%s of them equal to another live block",
                                         phrase_count(copies).text);
    advice->change =
        pool_format(pool, "%s share one copy, and copy it only when it is about to be changed",
                    claim_proviso(pool, claim, "unless it is rewritten between snapshots,"));
}

const struct pattern_rules duplicate_pattern = {
    .name = "duplicate",
    .summary = "Memory holds copies of the same values",
    .ease = 1.01,
    .traits = TRAIT_COMPARES_BLOCKS | TRAIT_NEEDS_REST,
    .judge = judge,
    .advise = advise,
    .judge_typed = typed_duplicate,
};
