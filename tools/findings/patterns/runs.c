/* Neighbours are equal for long stretches. */
#include "findings/patterns/claim.h"

enum { SHORTEST_MEAN_RUN = 16 };

static void judge_runs(struct claim *claim)
{
    const struct width_figures *figures = claim->figures;
    uint64_t most = figures->elements / SHORTEST_MEAN_RUN;
    claim->runs = figures->elements - figures->repeats;
    claim->lossy = claim->runs > most && claim->element.kind == CONTENT_FLOAT && figures->floats;
    if (claim->lossy)
        claim->runs = figures->floats->runs;
    if (claim->runs && claim->runs <= most)
        claim_shrink_to(claim, (double)claim->runs * claim_entry_bytes(figures));
}

/* Long runs of zeros can lie beside data that has none, so that the mean run is short. */
static void judge_zero_pages(struct claim *claim)
{
    uint64_t bytes = claim->contents->zero_page_bytes;
    if ((claim->savable_bytes && !claim->lossy) || claim->element.kind == CONTENT_TEXT || !bytes ||
        4 * bytes < claim->total.resident_bytes)
        return;
    claim->of_zero_pages = true;
    claim->lossy = false;
    claim->savable_bytes = bytes;
}

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    if (claim_has_numbers(claim))
        judge_runs(claim);
    judge_zero_pages(claim);
    claim->discount = claim->lossy ? 0.6 : 0;
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    if (claim->of_zero_pages) {
        double share = (double)claim->savable_bytes / (double)claim->total.resident_bytes;
        advice->evidence =
            pool_format(pool, "%s is whole pages of zeros", phrase_percent(share).text);
        advice->change =
            "if it is a pool or a table, size it to the input; or leave the unused pages "
            "unwritten: those from calloc, mmap or .bss cost no RAM until written";
        return;
    }
    struct phrase length = phrase_count(claim->figures->elements / claim->runs);
    double percent = 100 * claim->contents->figures.tolerance;
    advice->evidence =
        claim->lossy
            ? pool_format(pool, "on average %s neighbours lie within %g%%", length.text, percent)
            : pool_format(pool, "runs of %s equal values on average", length.text);
    advice->change = claim->lossy ? pool_format(pool,
                                                "if an error of %g%% is acceptable, store one "
                                                "value for each run, or use a coarser grid",
                                                percent)
                                  : "store each run once, as a value and a length";
    double common = (double)claim->figures->commons / (double)claim->figures->elements;
    if (!claim->lossy && common > 0.5)
        advice->change = pool_format(
            pool, "%s; %s are %s, so if it is a work area or a table, size it to the input",
            advice->change, phrase_percent(common).text,
            claim_value(claim, claim->figures->common_bits).text);
}

const struct pattern_rules runs_pattern = {
    .name = "runs",
    .summary = "An array holds long runs of one value",
    .ease = 0.92,
    .traits = TRAIT_ENCODES | TRAIT_ALLOWS_ZEROS | TRAIT_ALLOWS_CONSTANT,
    .judge = judge,
    .advise = advise,
};
