#include "findings/patterns.h"

#include "findings/patterns/claim.h"
#include "findings/python_advice.h"
#include "symbols/runtime.h"

#define PATTERN_ADDRESS(number, rules) &(rules),
const struct pattern_rules *const pattern_table[PATTERN_COUNT] = {PATTERN_ROWS(PATTERN_ADDRESS)};

double patterns_merit(const struct claim *claim)
{
    return (double)claim->savable_bytes * pattern_table[claim->pattern]->ease *
           (1 - claim->discount);
}

static bool is_scalar(const struct declared_type *type)
{
    return type->kind < DECLARED_STRUCT && type->size <= 8 && __builtin_popcountll(type->size) == 1;
}

static struct element declared_element(const struct declared_type *type,
                                       const struct content_figures *figures)
{
    struct element element = {type->name, type->size, true, CONTENT_INTEGER, VALUES_UNSIGNED};
    if (!is_scalar(type) || type->kind == DECLARED_POINTER)
        element.kind = is_scalar(type) ? CONTENT_POINTER : CONTENT_BLANK;
    else if (type->kind == DECLARED_FLOAT)
        element = (struct element){type->name, type->size, true, CONTENT_FLOAT, VALUES_FLOAT};
    else if (type->kind == DECLARED_CHAR && figures->kind == CONTENT_TEXT)
        element.kind = CONTENT_TEXT;
    else if (type->kind != DECLARED_UNSIGNED)
        element.values = VALUES_SIGNED;
    return element;
}

/* C's allocators deal in char *, whatever is then put there. */
static const struct declared_type *unless_raw(const struct contents *contents,
                                              const struct declared_type *declared)
{
    return declared && declared->kind == DECLARED_CHAR && !contents->object.variable &&
                   contents->figures.size > 1
               ? NULL
               : declared;
}

struct element patterns_element(const struct contents *contents,
                                const struct declared_type *declared)
{
    declared = unless_raw(contents, declared);
    struct element element = declared ? declared_element(declared, &contents->figures)
                                      : claim_guessed_element(&contents->figures);
    /* Two halves that alternate all the way, as those of 9.81 seem to, are one wide value. */
    if (!declared && contents->constant.resident_bytes == contents->total.resident_bytes &&
        element.kind != CONTENT_TEXT && !claim_is_one_value(contents->constant_bits, element.size))
        element = claim_guessed_element(&(struct content_figures){.kind = element.kind, .size = 8});
    return element;
}

struct claims patterns_judge(const struct contents *contents, const struct declared_type *declared,
                             enum dialect dialect)
{
    declared = unless_raw(contents, declared);
    struct element element = patterns_element(contents, declared);
    struct claim blank = {.contents = contents,
                          .declared = declared,
                          .element = element,
                          .dialect = dialect,
                          .figures = claim_figures_at(contents, element.size),
                          .total = contents->total};
    if (contents->written_bytes && contents->written_bytes < contents->total.bytes)
        blank.unwritten_bytes = contents->total.bytes - contents->written_bytes;
    struct claims claims;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        claims.of[pattern] = blank;
        claims.of[pattern].pattern = pattern;
    }
    if (declared && runtime_is_opaque(declared->name, NULL))
        return claims;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        if (pattern_table[pattern]->judge)
            pattern_table[pattern]->judge(&claims.of[pattern], &claims);
    python_advice_adjust(&claims);
    bool uniform =
        claims.of[PATTERN_ZERO].savable_bytes + claims.of[PATTERN_CONSTANT].savable_bytes ==
        contents->total.resident_bytes;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        claims.of[pattern].trivial = uniform && patterns_have(pattern, TRAIT_ENCODES);
    return claims;
}
