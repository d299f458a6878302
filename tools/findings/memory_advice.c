#include "findings/memory_advice.h"

#include <inttypes.h>
#include <string.h>

common_value_list memory_advice_common_values(struct pool *pool, const struct claim *claim)
{
    const struct contents *contents = claim->contents;
    const struct width_figures *width = claim->figures;
    common_value_list values = {0};
    if (claim->pattern == PATTERN_ZERO)
        *LIST_ADD(pool, values) = (struct common_value){0, 1};
    else if (width && width->size == contents->figures.size && contents->figures.top.count)
        LIST_EACH (top, contents->figures.top)
            *LIST_ADD(pool, values) =
                (struct common_value){top->bits, (double)top->count / (double)width->elements};
    else if (width && width->commons > width->elements / 2) /* else it is just any value */
        *LIST_ADD(pool, values) = (struct common_value){
            width->common_bits, (double)width->commons / (double)width->elements};
    else if (claim->pattern == PATTERN_CONSTANT && claim->element.size <= sizeof(uint64_t))
        *LIST_ADD(pool, values) = (struct common_value){contents->constant_bits, 1};
    return values;
}

const struct contents *memory_advice_original(const struct claim *claim)
{
    const struct contents *contents = claim->contents;
    if (!patterns_have(claim->pattern, TRAIT_COMPARES_BLOCKS) || !contents->snapshot)
        return NULL;
    LIST_EACH (other, contents->snapshot->contents)
        if ((*other)->item == contents->original_item && *other != contents)
            return *other;
    return NULL;
}

static const char *shape_of(struct pool *pool, const struct claim *claim)
{
    const struct element *element = &claim->element;
    struct phrase count = phrase_count(claim->total.bytes / element->size);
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

struct memory_advice memory_advice_for(struct pool *pool, const struct claim *claim)
{
    struct memory_advice advice = {.shape = shape_of(pool, claim)};
    pattern_table[claim->pattern]->advise(pool, claim, &advice);
    return advice;
}
