/* Every element is 0 or -0.0. */
#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    const struct contents *contents = claim->contents;
    claim_whole_blocks(claim, claim_is_float_zeros(claim) ? contents->total : contents->zero);
}

/* A look tells -0.0 from 0. */
static bool is_contradicted(const struct claim *claim, const struct activity *activity)
{
    return claim->contents->zero.blocks &&
           activity->looks - activity->zero_looks >= CLAIM_SEVERAL_LOOKS;
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    advice->evidence = "all zero";
    if (claim->total.bytes / 65536 < claim->total.blocks) {
        advice->change = "allocate each block only once it has something to hold";
        return;
    }
    advice->change =
        pool_format(pool,
                    "%s drop it; or leave it unwritten: pages from calloc, mmap or .bss cost no "
                    "RAM until written",
                    claim->writes == WRITES_NONE
                        ? "it was not seen to change; unless it holds locks or counters at rest,"
                        : "unless it is cleared between uses, or holds locks or counters at rest,");
}

const struct pattern_rules zero_pattern = {
    .name = "zero",
    .summary = "Memory holds only zeros",
    .ease = 1.04,
    .traits = TRAIT_DROPS_CONTENTS | TRAIT_NEEDS_REST,
    .judge = judge,
    .is_contradicted = is_contradicted,
    .advise = advise,
};
