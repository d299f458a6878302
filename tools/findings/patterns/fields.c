/* Records have constant or narrow fields. */
#include <inttypes.h>

#include "findings/fields.h"
#include "findings/patterns/claim.h"
#include "findings/patterns/typed.h"

enum { FIELDS_NAMED = 8 };

static void judge(struct claim *claim, const struct claims *earlier)
{
    struct field_list fields;
    if (!fields_find(&claim->contents->figures, claim->declared, claim->dialect, &fields))
        return;
    if (!claim->declared)
        claim->element = (struct element){"record", fields.stride, false, CONTENT_BLANK, 0};
    claim_save_share(claim, (double)fields.savable_bytes / (double)fields.stride);
    /* Rows of a narrow matrix are no records. */
    if (claim->savable_bytes <= earlier->of[PATTERN_NARROW].savable_bytes)
        claim->savable_bytes = 0;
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

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    const struct declared_type *declared = claim->declared;
    struct field_list list;
    fields_find(&claim->contents->figures, declared, claim->dialect, &list);
    advice->evidence = pool_format(pool, "%" PRIu64 " of every %" PRIu64 " bytes carry nothing",
                                   list.savable_bytes, list.stride);
    const char *text = typed_foreign_preface(declared);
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

const struct pattern_rules fields_pattern = {
    .name = "fields",
    .summary = "Records have constant or narrow members",
    .ease = 0.75,
    .traits = TRAIT_CHANGES_TYPE | TRAIT_ENCODES | TRAIT_ALLOWS_ZEROS | TRAIT_ALLOWS_CONSTANT,
    .judge = judge,
    .advise = advise,
    .judge_typed = typed_fields,
};
