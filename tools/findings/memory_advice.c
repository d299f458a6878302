#include "findings/memory_advice.h"

#include <inttypes.h>

#include "findings/fields.h"

enum { FIELDS_NAMED = 8 };

struct phrase memory_advice_value(const struct claim *claim, uint64_t bits)
{
    uint64_t size = claim->element.size < 8 ? claim->element.size : 8;
    bits &= UINT64_MAX >> (64 - 8 * size);
    if (claim->element.kind == CONTENT_POINTER && !bits)
        return phrase_safe("NULL");
    if (claim->element.values == VALUES_UNSIGNED && claim->element.kind != CONTENT_INTEGER && bits)
        return phrase_format("%#" PRIx64, bits);
    return arrays_short_value(bits, size, claim->element.values);
}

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
    if (claim->pattern != PATTERN_DUPLICATE || !contents->snapshot)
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
        claim->pattern == PATTERN_FIELDS && !element->declared
            ? pool_format(pool, "%s records of %" PRIu64 " bytes", count.text, element->size)
            : pool_format(pool, "%s[%s]", element->name, count.text);
    if (!element->declared && (element->kind != CONTENT_BLANK || element->size > 1))
        shape = pool_format(pool, "%s (guessed)", shape);
    if (claim->total.blocks > 1)
        shape = pool_format(pool, "%s in %s%s", shape, claim->contents->estimated ? "about " : "",
                            phrase_plural(claim->total.blocks, "block").text);
    return shape;
}

static void advise_zero(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    (void)pool;
    advice->evidence = "all zero";
    advice->change =
        claim->total.bytes / 65536 >= claim->total.blocks
            ? "unless it is cleared between uses, or holds locks or counters at rest, drop it; or "
              "leave it unwritten: pages from calloc, mmap or .bss cost no RAM until written"
            : "allocate each block only once it has something to hold";
}

static void advise_constant(struct pool *pool, const struct claim *claim,
                            struct memory_advice *advice)
{
    struct phrase value = memory_advice_value(claim, claim->contents->constant_bits);
    advice->evidence = claim->total.blocks > 1
                           ? pool_format(pool, "one value in each block, such as %s", value.text)
                           : pool_format(pool, "all %s", value.text);
    advice->change = "if it never changes, keep the one value in place of the array";
}

static void advise_sequence(struct pool *pool, const struct claim *claim,
                            struct memory_advice *advice)
{
    struct phrase step = claim->element.kind == CONTENT_FLOAT
                             ? phrase_format("%g", claim->figures->floats->step)
                             : phrase_format("%" PRId64, claim->figures->step);
    advice->evidence =
        pool_format(pool, "a constant step%s %s",
                    claim->total.blocks > 1 ? " in each block, such as" : " of", step.text);
    advice->change = pool_format(
        pool, "if it never changes, compute element i as first + i * %s instead of storing it",
        claim->total.blocks > 1 ? "step" : step.text);
}

static void advise_duplicate(struct pool *pool, const struct claim *claim,
                             struct memory_advice *advice)
{
    uint64_t copies = claim->contents->copies.blocks;
    advice->evidence = claim->total.blocks == 1
                           ? "equal to another live block"
                           : pool_format(pool, "%s of them equal to another live block",
                                         phrase_count(copies).text);
    advice->change = "unless it is rewritten between snapshots, share one copy, and copy it only "
                     "when it is about to be changed";
}

static void advise_sparse(struct pool *pool, const struct claim *claim,
                          struct memory_advice *advice)
{
    const struct width_figures *figures = claim->figures;
    double share = (double)figures->commons / (double)figures->elements;
    uint64_t others = (uint64_t)((1 - share) * (double)claim->total.resident_bytes + 0.5);
    advice->evidence = pool_format(pool, "%s are %s", phrase_percent(share).text,
                                   memory_advice_value(claim, figures->common_bits).text);
    advice->change = pool_format(pool,
                                 "store only the other %s, by index; if it is a hash table or a "
                                 "buffer, size it to the input",
                                 phrase_plural(others / figures->size, "element").text);
}

static void advise_narrow(struct pool *pool, const struct claim *claim,
                          struct memory_advice *advice)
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

static void advise_dictionary(struct pool *pool, const struct claim *claim,
                              struct memory_advice *advice)
{
    advice->evidence =
        pool_copy(pool, phrase_plural(claim->contents->figures.distinct, "distinct value").text);
    advice->change = pool_format(pool,
                                 "keep the values in a table, and store %" PRIu64
                                 "-bit indexes into it; that count holds for this input only",
                                 claim->code_bits);
}

static void advise_runs(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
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
            memory_advice_value(claim, claim->figures->common_bits).text);
}

static const char *describe_field(struct pool *pool, const struct field *field)
{
    const char *place =
        pool_format(pool, "%" PRIu64 " bytes at offset %" PRIu64, field->size, field->offset);
    if (field->name)
        place = field->is_element
                    ? pool_format(pool, "%s, in %s", place, field->name)
                    : pool_format(pool, "%s (offset %" PRIu64 ")", field->name, field->offset);
    if (field->narrow_type)
        return pool_format(pool, "narrow %s to %s", place, field->narrow_type);
    return pool_format(pool, "drop %s, %s", place, field->zero ? "always 0" : "constant");
}

static void advise_fields(struct pool *pool, const struct claim *claim,
                          const struct declared_type *declared, struct memory_advice *advice)
{
    struct field_list list;
    fields_find(&claim->contents->figures, declared, claim->dialect, &list);
    advice->evidence = pool_format(pool, "%" PRIu64 " of every %" PRIu64 " bytes carry nothing",
                                   list.savable_bytes, list.stride);
    const char *text = "";
    for (size_t i = 0; i < list.count && i < FIELDS_NAMED; i++)
        text = pool_format(pool, "%s%s; ", text, describe_field(pool, &list.fields[i]));
    if (list.count > FIELDS_NAMED)
        text = pool_format(pool, "%sand %zu more; ", text, list.count - FIELDS_NAMED);
    bool drops_unknown = false;
    for (size_t i = 0; i < list.count; i++)
        drops_unknown |= list.fields[i].zero && !declared;
    advice->change =
        pool_format(pool,
                    "%sthen repack without padding, or use an array for each field; %sthat holds "
                    "for this input only",
                    text, drops_unknown ? "locks and counters at rest are 0 too; " : "");
}

struct memory_advice memory_advice_for(struct pool *pool, const struct claim *claim,
                                       const struct declared_type *declared)
{
    static void (*const advisers[])(struct pool *, const struct claim *, struct memory_advice *) = {
        [PATTERN_ZERO] = advise_zero,
        [PATTERN_CONSTANT] = advise_constant,
        [PATTERN_SEQUENCE] = advise_sequence,
        [PATTERN_DUPLICATE] = advise_duplicate,
        [PATTERN_SPARSE] = advise_sparse,
        [PATTERN_NARROW] = advise_narrow,
        [PATTERN_DICTIONARY] = advise_dictionary,
        [PATTERN_RUNS] = advise_runs,
    };
    struct memory_advice advice = {.shape = shape_of(pool, claim)};
    if (claim->pattern == PATTERN_FIELDS)
        advise_fields(pool, claim, declared, &advice);
    else
        advisers[claim->pattern](pool, claim, &advice);
    return advice;
}
