/* A smaller type holds every value exactly. */
#include <inttypes.h>

#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    if (!claim_has_numbers(claim))
        return;
    const struct width_figures *figures = claim->figures;
    const struct float_figures *floats = figures->floats;
    struct number_type type = {.size = figures->size};
    if (claim->element.kind == CONTENT_INTEGER) {
        if (figures->minimum >= 0 || claim->element.values == VALUES_SIGNED)
            type = dialect_integer(claim->dialect, figures->minimum, figures->maximum);
    } else if (floats) {
        if (floats->whole && !floats->has_nan && floats->minimum <= floats->maximum &&
            floats->minimum > -0x1p53 && floats->maximum < 0x1p53)
            type =
                dialect_integer(claim->dialect, (int64_t)floats->minimum, (int64_t)floats->maximum);
        if (floats->single && type.size > sizeof(float))
            type = dialect_single(claim->dialect);
    }
    claim->narrow_type = type;
    claim_shrink_to(claim, (double)figures->elements * (double)type.size);
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    const struct width_figures *figures = claim->figures;
    bool to_float = claim->narrow_type.is_float;
    if (claim->element.kind == CONTENT_INTEGER)
        advice->evidence =
            pool_format(pool, "values %" PRId64 "..%" PRId64, figures->minimum, figures->maximum);
    else if (to_float)
        advice->evidence = "every value is exactly a float";
    else if (figures->floats->minimum == 0 && figures->floats->maximum == 1)
        advice->evidence = "only 0 and 1";
    else
        advice->evidence = pool_format(pool, "whole numbers %.0f..%.0f", figures->floats->minimum,
                                       figures->floats->maximum);
    advice->change = pool_format(pool, "try %s; that %sholds for this input only",
                                 claim->narrow_type.name, to_float ? "" : "range ");
}

const struct pattern_rules narrow_pattern = {
    .name = "narrow",
    .summary = "A smaller type holds the values",
    .ease = 1,
    .traits = TRAIT_CHANGES_TYPE | TRAIT_ENCODES | TRAIT_ALLOWS_ZEROS,
    .judge = judge,
    .advise = advise,
};
