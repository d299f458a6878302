/* Every element is 0 or -0.0. */
#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    const struct contents *contents = claim->contents;
    claim_whole_blocks(claim, claim_is_float_zeros(claim) ? contents->total : contents->zero);
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    (void)pool;
    advice->evidence = "all zero";
    advice->change =
        claim->total.bytes / 65536 >= claim->total.blocks
            ? "unless it is cleared between uses, or holds locks or counters at rest, drop it; or "
              "leave it unwritten: pages from calloc, mmap or .bss cost no RAM until written"
            : "allocate each block only once it has something to hold";
}

const struct pattern_rules zero_pattern = {
    .name = "zero",
    .ease = 1.04,
    .traits = TRAIT_DROPS_CONTENTS,
    .judge = judge,
    .advise = advise,
};
