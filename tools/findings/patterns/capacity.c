/* Fixed slots, or many equal blocks, are used to different lengths and never in full. */
#include "findings/patterns/claim.h"
#include "findings/patterns/typed.h"

static void judge(struct claim *claim, const struct claims *earlier)
{
    (void)earlier;
    const struct slot_figures *slots = &claim->contents->figures.slots;
    /* An end that no slot uses, where all use the same, is a field and not spare room. */
    if (!slots->count || slots->least_used == slots->most_used || !claim->total.resident_bytes)
        return;
    /* A sample's slots stand for all. */
    double kept = claim->contents->estimated ? (double)slots->most_used / (double)slots->size
                                             : (double)slots->most_used * (double)slots->count /
                                                   (double)claim->total.resident_bytes;
    if (kept <= 0.75)
        claim_save_share(claim, 1 - kept);
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    const struct slot_figures *slots = &claim->contents->figures.slots;
    uint64_t unit = slots->size % claim->element.size ? 1 : claim->element.size;
    const char *noun = unit > 1 ? "element" : "byte";
    const char *holder = slots->size == claim->contents->object.bytes ? "block" : "slot";
    uint64_t most = (slots->most_used + unit - 1) / unit;
    advice->evidence = pool_format(
        pool, "each %s of %s uses %s to %s", holder, phrase_plural(slots->size / unit, noun).text,
        phrase_count((slots->least_used + unit - 1) / unit).text, phrase_count(most).text);
    advice->change = pool_format(
        pool,
        "give each %s room for %s, or just for what it holds; that bound holds for this input only",
        holder, phrase_plural(most, noun).text);
}

const struct pattern_rules capacity_pattern = {
    .name = "capacity",
    .summary = "Reserved room goes unused",
    .ease = 1,
    .traits = TRAIT_CHANGES_TYPE | TRAIT_ENCODES | TRAIT_ALLOWS_ZEROS | TRAIT_ALLOWS_CONSTANT,
    .judge = judge,
    .advise = advise,
    .judge_typed = typed_capacity,
};
