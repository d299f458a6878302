/* The step from each element to the next is constant. */
#include <inttypes.h>

#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    if (!claim_has_numbers(claim))
        return;
    const struct width_figures *figures = claim->figures;
    if (claim->element.kind == CONTENT_FLOAT ? figures->floats && figures->floats->has_step
                                             : figures->step != 0)
        claim_shrink_to(claim, 0);
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    struct phrase step = claim->element.kind == CONTENT_FLOAT
                             ? phrase_format("%g", claim->figures->floats->step)
                             : phrase_format("%" PRId64, claim->figures->step);
    advice->evidence =
        pool_format(pool, "a constant step%s %s",
                    claim->total.blocks > 1 ? " in each block, such as" : " of", step.text);
    advice->change =
        pool_format(pool, "%s compute element i as first + i * %s instead of storing it",
                    claim_proviso(pool, claim, "if it never changes,"),
                    claim->total.blocks > 1 ? "step" : step.text);
}

const struct pattern_rules sequence_pattern = {
    .name = "sequence",
    .summary = "An array holds values with a constant step",
    .ease = 1.02,
    .traits = TRAIT_DROPS_CONTENTS | TRAIT_NEEDS_REST,
    .judge = judge,
    .advise = advise,
};
