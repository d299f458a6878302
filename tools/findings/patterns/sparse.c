/* One value fills nearly all of it. */
#include "findings/patterns/claim.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    /* An array of structs can still be sparse, word by word. */
    if (claim->declared && claim->element.kind == CONTENT_BLANK) {
        claim->element = claim_guessed_element(&claim->contents->figures);
        claim->element.kind = claim->element.kind == CONTENT_TEXT ? CONTENT_TEXT : CONTENT_BLANK;
        claim->figures = claim_figures_at(claim->contents, claim->element.size);
    }
    if (!claim_has_values(claim))
        return;
    const struct width_figures *figures = claim->figures;
    uint64_t others = figures->elements - figures->commons;
    if (10 * others <= figures->elements)
        claim_shrink_to(claim, (double)others * claim_entry_bytes(figures));
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    const struct width_figures *figures = claim->figures;
    double share = (double)figures->commons / (double)figures->elements;
    uint64_t others = (uint64_t)((1 - share) * (double)claim->total.resident_bytes + 0.5);
    advice->evidence = pool_format(pool, "%s are %s", phrase_percent(share).text,
                                   claim_value(claim, figures->common_bits).text);
    advice->change = pool_format(pool,
                                 "store only the other %s, by index; if it is a hash table or a "
                                 "buffer, size it to the input",
                                 phrase_plural(others / figures->size, "element").text);
}

const struct pattern_rules sparse_pattern = {
    .name = "sparse",
    .summary = "One value fills most of an array",
    .ease = 0.99,
    .traits = TRAIT_ENCODES,
    .judge = judge,
    .advise = advise,
};
