/* Each block has one value, which is not 0. */
#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    if (!claim_is_float_zeros(claim) &&
        claim_is_one_value(claim->contents->constant_bits, claim->element.size))
        claim_whole_blocks(claim, claim->contents->constant);
}

/* A block that is being filled has two values too, but each spot of it changes once. */
static bool is_contradicted(const struct claim *claim, const struct activity *activity)
{
    (void)claim;
    return activity->changes > 1 &&
           activity->looks - activity->uniform_looks >= CLAIM_SEVERAL_LOOKS;
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    struct phrase value = claim_value(claim, claim->contents->constant_bits);
    advice->evidence = claim->total.blocks > 1
                           ? pool_format(pool, "one value in each block, such as %s", value.text)
                           : pool_format(pool, "all %s", value.text);
    advice->change = pool_format(pool, "%s keep the one value in place of the array",
                                 claim_proviso(pool, claim, "if it never changes,"));
}

const struct pattern_rules constant_pattern = {
    .name = "constant",
    .summary = "An array holds one value",
    .ease = 1.03,
    .traits = TRAIT_DROPS_CONTENTS | TRAIT_NEEDS_REST,
    .judge = judge,
    .is_contradicted = is_contradicted,
    .advise = advise,
};
