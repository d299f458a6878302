#include "findings/memory_advice.h"

#include <inttypes.h>
#include <string.h>

#include "findings/patterns/claim.h"
#include "findings/patterns/typed.h"
#include "findings/python_advice.h"

static uint64_t written_bytes(const struct claim *claim)
{
    return claim->total.bytes -
           (claim->unwritten_bytes < claim->total.bytes ? claim->unwritten_bytes : 0);
}

static void add_value(struct pool *pool, common_value_list *values, const struct claim *claim,
                      uint64_t bits, uint64_t count)
{
    const struct contents *contents = claim->contents;
    double share = (double)count / (double)claim->figures->elements;
    if (contents->estimated && share <= 1)
        count = (uint64_t)(share * (double)contents->total.bytes / (double)claim->figures->size);
    *LIST_ADD(pool, *values) = (struct common_value){bits, count, share, NULL};
}

common_value_list memory_advice_common_values(struct pool *pool, const struct claim *claim)
{
    const struct contents *contents = claim->contents;
    const struct width_figures *width = claim->figures;
    uint64_t elements = written_bytes(claim) / claim->element.size;
    common_value_list values = {0};
    const struct copy_figures *copies = claim->typed ? claim->typed->copies : NULL;
    if (contents->object.python && contents->object.python->repeats.count)
        copies = &contents->object.python->repeats;
    if (copies) {
        LIST_EACH (value, copies->values)
            *LIST_ADD(pool, values) = (struct common_value){
                0, value->count, (double)value->count / (double)copies->count, value->text};
    } else if (claim->pattern == PATTERN_ZERO) {
        *LIST_ADD(pool, values) = (struct common_value){0, elements, 1, NULL};
    } else if (width && width->size != claim->element.size) {
        return values; /* those of a record's words are no values of the record */
    } else if (width && width->size == contents->figures.size && contents->figures.top.count) {
        LIST_EACH (top, contents->figures.top)
            add_value(pool, &values, claim, top->bits, top->count);
    } else if (width && width->commons > width->elements / 2) { /* else it is just any value */
        add_value(pool, &values, claim, width->common_bits, width->commons);
    } else if (claim->pattern == PATTERN_CONSTANT && claim->element.size <= sizeof(uint64_t)) {
        *LIST_ADD(pool, values) = (struct common_value){contents->constant_bits, elements, 1, NULL};
    }
    return values;
}

struct phrase memory_advice_value(const struct claim *claim, const struct common_value *value)
{
    return value->text ? phrase_safe(value->text) : claim_value(claim, value->bits);
}

static const char *shape_of(struct pool *pool, const struct claim *claim)
{
    const struct element *element = &claim->element;
    struct phrase count = phrase_count(written_bytes(claim) / element->size);
    const char *shape =
        !element->declared && !strcmp(element->name, "record")
            ? pool_format(pool, "%s records of %" PRIu64 " bytes", count.text, element->size)
            : pool_format(pool, "%s[%s]", element->name, count.text);
    if (!element->declared && (element->kind != CONTENT_BLANK || element->size > 1))
        shape = pool_format(pool, "%s (guessed)", shape);
    if (claim->total.blocks > 1)
        shape = pool_format(pool, "%s in %s%s", shape, claim->contents->estimated ? "about " : "",
                            phrase_plural(claim->total.blocks, "block").text);
    return shape;
}

static const char *sample_warning(struct pool *pool, const struct claim *claim)
{
    const struct contents *contents = claim->contents;
    struct phrase read = phrase_format("%s of ", phrase_count(contents->sampled_blocks).text);
    return pool_format(pool, "only a sample was read (%sabout %s), so other blocks may %s",
                       contents->sampled_blocks ? read.text : "some of ",
                       phrase_plural(contents->total.blocks, "block").text,
                       patterns_have(claim->pattern, TRAIT_CHANGES_TYPE) ? "lie outside its range"
                                                                         : "differ");
}

struct memory_advice memory_advice_for(struct pool *pool, const struct claim *claim)
{
    if (claim->typed)
        return claim->typed->advice;
    struct memory_advice advice = {.shape = shape_of(pool, claim)};
    pattern_table[claim->pattern]->advise(pool, claim, &advice);
    if (claim->unwritten_bytes)
        advice.evidence = pool_format(pool, "%s (the other %s was never touched)", advice.evidence,
                                      phrase_size(claim->unwritten_bytes).text);
    if (claim->contents->estimated && pattern_table[claim->pattern]->judge)
        advice.change = pool_format(pool, "%s; %s", advice.change, sample_warning(pool, claim));
    python_advice_reword(pool, claim, &advice);
    return advice;
}
