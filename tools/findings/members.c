#include "findings/members.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "profile/scan.h"

enum { FEWEST_ELEMENTS = 4096 };

static bool is_integer(const struct member_figures *member)
{
    return member->declared.kind == DECLARED_SIGNED || member->declared.kind == DECLARED_UNSIGNED;
}

static void narrow(struct pool *pool, struct member_advice *advice, enum dialect dialect)
{
    const struct member_figures *member = &advice->figures;
    uint64_t size = member->declared.element_size;
    struct number_type type = {.size = size};
    bool has_range = member->minimum > INT64_MIN || member->maximum < INT64_MAX;
    if ((is_integer(member) || member->whole) && has_range) {
        type = dialect_integer(dialect, member->minimum, member->maximum);
        advice->evidence = pool_format(pool, "%s%" PRId64 "..%" PRId64,
                                       member->whole ? "whole numbers " : "values ",
                                       member->minimum, member->maximum);
    }
    if (member->single && size > sizeof(float) && type.size > sizeof(float)) {
        type = dialect_single(dialect);
        advice->evidence = "exact in single precision";
    }
    if (type.size >= size)
        return;
    uint64_t elements = member->declared.size / size;
    advice->pattern = "narrow";
    advice->advice = pool_format(pool, "narrow %s to %s", member->declared.name, type.name);
    advice->new_size = (double)(elements * type.size);
    advice->new_alignment = type.size;
}

/* With room for a terminator, and up to a whole word. */
static void shorten(struct pool *pool, struct member_advice *advice)
{
    const struct member_figures *member = &advice->figures;
    uint64_t size = ((uint64_t)member->maximum | 7) + 1;
    if (advice->pattern || member->declared.kind != DECLARED_CHAR || member->maximum < 1 ||
        size > member->declared.size / 2)
        return;
    advice->pattern = "narrow";
    advice->evidence = pool_format(pool, "at most %" PRId64 " of %" PRIu64 " are used",
                                   member->maximum, member->declared.size);
    advice->advice =
        pool_format(pool, "shorten %s to %" PRIu64 " characters", member->declared.name, size);
    advice->new_size = (double)size;
}

/* An array whose contents are few becomes a pointer to one copy of each. */
static void share(struct pool *pool, struct member_advice *advice)
{
    const struct member_figures *member = &advice->figures;
    const struct copy_figures *copies = &member->copies;
    double size = sizeof(void *) + (double)member->declared.size * (double)copies->distinct /
                                       (double)(copies->count + !copies->count);
    if (!copies->count || 2 * size > advice->new_size)
        return;
    advice->pattern = "duplicate";
    advice->evidence = pool_copy(pool, phrase_plural(copies->distinct, "distinct value").text);
    advice->advice =
        pool_format(pool, "keep one copy of each %s, and point to it", member->declared.name);
    advice->new_size = size;
    advice->new_alignment = sizeof(void *);
}

/* Whether memset may have left it so, in a work array or a pool. */
static bool is_wiped(const struct member_figures *member)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * member->declared.element_size);
    uint64_t bits = (uint64_t)member->minimum & mask;
    return member->zero || member->blank ||
           (member->minimum == member->maximum && bits == (bits & UINT8_MAX) * (mask / UINT8_MAX));
}

/* A few objects tell nothing by being alike, but a long array has values enough. */
static void judge_elements(struct pool *pool, struct member_advice *advice, enum dialect dialect)
{
    const struct member_figures *member = &advice->figures;
    const struct declared_member *declared = &member->declared;
    if (declared->kind == DECLARED_CHAR || declared->element_size > sizeof(uint64_t) ||
        (declared->size - member->absent_bytes) / declared->element_size < FEWEST_ELEMENTS ||
        is_wiped(member))
        return;
    narrow(pool, advice, dialect);
    if (member->minimum != member->maximum || member->maximum == INT64_MAX)
        return;
    advice->pattern = "constant";
    advice->evidence = pool_format(pool, "all %" PRId64, member->minimum);
    advice->advice =
        pool_format(pool, "if it never changes, keep one value for %s", declared->name);
    advice->new_size = (double)declared->element_size;
}

static struct member_advice judge(struct pool *pool, const struct member_figures *member,
                                  uint64_t objects, enum dialect dialect)
{
    const char *name = member->declared.name;
    struct member_advice advice = {*member, .new_alignment = member->alignment,
                                   .new_size = (double)member->declared.size};
    if (member->measured && objects < MEMBERS_FEWEST_OBJECTS)
        judge_elements(pool, &advice, dialect);
    if (!member->measured || objects < MEMBERS_FEWEST_OBJECTS)
        return advice;
    if (!member->constant && !member->equals) {
        narrow(pool, &advice, dialect);
        share(pool, &advice);
        shorten(pool, &advice);
        return advice;
    }
    advice.new_size = 0;
    advice.new_alignment = 1;
    if (member->zero) {
        advice.pattern = "zero";
        advice.evidence = member->empty                               ? "always empty"
                          : member->declared.kind == DECLARED_POINTER ? "always null"
                                                                      : "always 0";
        advice.advice = pool_format(pool, "drop %s, %s", name, advice.evidence);
    } else if (member->constant) {
        advice.pattern = "constant";
        advice.evidence = is_integer(member) && member->minimum == member->maximum
                              ? pool_format(pool, "always %" PRId64, member->minimum)
                              : "the same in all";
        advice.advice = pool_format(pool, "keep %s once, %s", name, advice.evidence);
    } else {
        advice.pattern = "duplicate";
        advice.evidence = pool_format(pool, "always equal to %s", member->equals);
        advice.advice = pool_format(pool, "drop %s, %s", name, advice.evidence);
    }
    return advice;
}

struct member_advice members_judge(struct pool *pool, const struct member_figures *member,
                                   uint64_t objects, enum dialect dialect)
{
    struct member_advice advice = judge(pool, member, objects, dialect);
    double size = (double)member->declared.size;
    if (member->absent_bytes) /* what is not in RAM saves none */
        advice.new_size += (size - advice.new_size) * (double)member->absent_bytes / size;
    return advice;
}

double members_new_size(const member_advice_list *members, bool padded)
{
    double own = 0, shared = 0, alignment = 1;
    LIST_EACH (member, *members) {
        bool points =
            member->pattern && member->new_size > 0 && !strcmp(member->pattern, "duplicate");
        own += points ? sizeof(void *) : member->new_size;
        shared += points ? member->new_size - sizeof(void *) : 0;
        alignment = fmax(alignment, (double)member->new_alignment);
    }
    return (padded ? ceil(own / alignment) * alignment : own) + shared;
}

static void widen(struct member_figures *sum, const struct member_figures *more)
{
    sum->measured &= more->measured;
    sum->minimum = more->minimum < sum->minimum ? more->minimum : sum->minimum;
    sum->maximum = more->maximum > sum->maximum ? more->maximum : sum->maximum;
    sum->constant &= more->constant && sum->bits == more->bits;
    sum->zero &= more->zero;
    sum->blank |= more->blank;
    sum->whole &= more->whole;
    sum->single &= more->single;
    sum->equals = sum->equals == more->equals ? sum->equals : NULL;
}

/* The first of each name gathers all in one pass, and hands that out in a second. */
static void merge_type(struct pool *pool, struct table *firsts, const struct type_figures *type,
                       bool gathers)
{
    const uintptr_t key[] = {(uintptr_t)type->name, type->size, type->members.count};
    void **slot = table_slot(pool, firsts, key, sizeof key);
    const struct type_figures *first = *slot = *slot ? *slot : (void *)type;
    for (size_t i = 0; i < type->members.count; i++)
        widen(&(gathers ? first : type)->members.items[i],
              &(gathers ? type : first)->members.items[i]);
}

void members_merge_examinations(struct model *model)
{
    struct pool pool = {0};
    struct table firsts = {0};
    for (int pass = 0; pass < 2; pass++)
        LIST_EACH (process, model->processes)
            for (size_t i = 0; (*process)->scan && i < (*process)->scan->snapshots.count; i++) {
                const struct typed_records *typed = (*process)->scan->snapshots.items[i]->typed;
                for (size_t j = 0; typed && j < typed->types.count; j++)
                    if (typed->types.items[j]->read_objects)
                        merge_type(&pool, &firsts, typed->types.items[j], !pass);
            }
    pool_release(&pool);
}
