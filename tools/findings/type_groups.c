#include "findings/type_groups.h"

#include <math.h>
#include <string.h>

#include "findings/fields.h"

/* All of a group's values, read at one size. */
struct value_range {
    bool known, floats_known; /* the library drops a reading once it is too wide for any pattern */
    int64_t minimum, maximum;
    struct float_figures floats;
    uint64_t distinct; /* 0 if many */
};

struct type_group {
    LIST(const struct contents *) members;
    const struct value_range *ranges[SCAN_WIDTHS];
    struct table columns; /* by their number */
};

bool type_groups_go_by_size(const struct object *object)
{
    static const char *const loops[] = {"_PyEval_",   "PyEval_",   "Perl_runops", "Rf_eval",
                                        "rb_vm_exec", "lua_pcall", "ijl_apply"};
    if (!object->context || model_element_type(object))
        return false;
    if (object->context->own->python) /* its line tells sites apart */
        return false;
    LIST_EACH (frame, object->context->stack)
        for (size_t i = 0; frame->function && i < COUNT_OF(loops); i++)
            if (!strncmp(frame->function, loops[i], strlen(loops[i])))
                return true;
    return false;
}

/* The call paths of a merged site have in common only what their blocks look like. */
static struct type_group *group_of(struct type_groups *index, const void *site,
                                   const struct contents *contents)
{
    const struct object *object = &contents->object;
    const uint64_t key[] = {(uintptr_t)site, type_groups_go_by_size(object) ? object->bytes : 0,
                            object->merged ? contents->figures.kind : 0,
                            object->merged ? contents->figures.size : 0};
    void **slot = table_slot(index->pool, &index->groups, key, sizeof key);
    if (!*slot)
        *slot = POOL_NEW(index->pool, struct type_group);
    return *slot;
}

/* Zeros fit any type, and are what a block holds before it is filled or after it is wiped. */
void type_groups_add(struct type_groups *index, const void *site, const struct contents *contents)
{
    if (contents->zero.resident_bytes == contents->total.resident_bytes)
        return;
    struct type_group *group = group_of(index, site, contents);
    *LIST_ADD(index->pool, group->members) = contents;
}

static void add_floats(struct float_figures *sum, const struct float_figures *more)
{
    sum->minimum = more->minimum < sum->minimum ? more->minimum : sum->minimum;
    sum->maximum = more->maximum > sum->maximum ? more->maximum : sum->maximum;
    sum->has_nan |= more->has_nan;
    sum->whole &= more->whole;
    sum->single &= more->single;
}

static uint64_t distinct_in(const struct contents *contents, const struct width_figures *width)
{
    if (width->minimum == width->maximum)
        return 1;
    return contents->figures.size == width->size ? contents->figures.distinct : 0;
}

/*
 * Profiles count values without listing them. Members are taken to draw on the largest one's
 * values, unless the two ends of the range are in different ones, whose counts then add up.
 */
static uint64_t count_distinct(const struct type_group *group, size_t order,
                               const struct value_range *range)
{
    uint64_t most = 0, at_ends[2] = {0};
    bool covered = false;
    LIST_EACH (member, group->members) {
        const struct width_figures *width = (*member)->figures.widths[order];
        uint64_t distinct = distinct_in(*member, width);
        if (!distinct)
            return 0;
        bool reaches[] = {width->minimum == range->minimum, width->maximum == range->maximum};
        for (size_t end = 0; end < COUNT_OF(at_ends); end++)
            if (reaches[end] && distinct > at_ends[end])
                at_ends[end] = distinct;
        covered |= reaches[0] && reaches[1];
        most = distinct > most ? distinct : most;
    }
    return covered || most > at_ends[0] + at_ends[1] ? most : at_ends[0] + at_ends[1];
}

static const struct value_range *range_of(struct pool *pool, struct type_group *group, size_t order)
{
    if (group->ranges[order])
        return group->ranges[order];
    struct value_range *range = POOL_NEW(pool, struct value_range);
    group->ranges[order] = range;
    *range = (struct value_range){
        .floats_known = true,
        .minimum = INT64_MAX,
        .maximum = INT64_MIN,
        .floats = {.minimum = INFINITY, .maximum = -INFINITY, .whole = true, .single = true}};
    LIST_EACH (member, group->members) {
        const struct width_figures *width = (*member)->figures.widths[order];
        if (!width)
            return range;
        range->minimum = width->minimum < range->minimum ? width->minimum : range->minimum;
        range->maximum = width->maximum > range->maximum ? width->maximum : range->maximum;
        range->floats_known &= width->floats != NULL;
        if (width->floats)
            add_floats(&range->floats, width->floats);
    }
    range->known = true;
    range->distinct = count_distinct(group, order, range);
    return range;
}

static void widen_values(struct pool *pool, struct type_group *group,
                         struct content_figures *figures, const struct width_figures *own)
{
    size_t order = (size_t)__builtin_ctzll(own->size);
    const struct value_range *range = range_of(pool, group, order);
    figures->widths[order] = NULL;
    if (!range->known)
        return;
    struct width_figures *width = POOL_NEW(pool, struct width_figures);
    *width = *own;
    width->minimum = range->minimum;
    width->maximum = range->maximum;
    width->floats = range->floats_known ? &range->floats : NULL;
    figures->widths[order] = width;
    figures->distinct = range->distinct;
}

static void widen_columns(struct pool *pool, struct type_group *group,
                          struct content_figures *figures)
{
    size_t count = figures->columns.count;
    void **slot = table_slot(pool, &group->columns, &count, sizeof count);
    if (!*slot) {
        struct content_figures *sum = *slot = POOL_NEW(pool, struct content_figures);
        LIST_EACH (column, figures->columns)
            *LIST_ADD(pool, sum->columns) = *column;
        LIST_EACH (member, group->members)
            fields_merge(sum, &(*member)->figures);
    }
    figures->columns = ((const struct content_figures *)*slot)->columns;
}

/* A block that has one value throughout has yet to be filled. */
static void widen_slots(const struct type_group *group, struct slot_figures *slots)
{
    LIST_EACH (member, group->members) {
        const struct slot_figures *other = &(*member)->figures.slots;
        if (!slots->count || (*member)->constant.resident_bytes == (*member)->total.resident_bytes)
            continue;
        if (!other->count || other->size != slots->size)
            slots->count = 0;
        else if (other->most_used > slots->most_used)
            slots->most_used = other->most_used;
    }
}

struct claims type_groups_judge(struct type_groups *index, const void *site,
                                const struct contents *contents)
{
    const struct declared_type *declared = model_element_type(&contents->object);
    enum dialect dialect = dialect_of_object(&contents->object);
    struct claims claims = patterns_judge(contents, declared, dialect);
    const struct claim *of = claims.of;
    bool changes_type = false;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        changes_type |= patterns_have(pattern, TRAIT_CHANGES_TYPE) && of[pattern].savable_bytes;
    if (!changes_type || contents->zero.resident_bytes == contents->total.resident_bytes)
        return claims;
    struct type_group *group = group_of(index, site, contents);
    struct contents *widened = POOL_NEW(index->pool, struct contents);
    *widened = *contents;
    if (of[PATTERN_NARROW].figures)
        widen_values(index->pool, group, &widened->figures, of[PATTERN_NARROW].figures);
    widen_columns(index->pool, group, &widened->figures);
    if (of[PATTERN_CAPACITY].savable_bytes)
        widen_slots(group, &widened->figures.slots);
    struct claims of_all = patterns_judge(widened, declared, dialect);
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        if (patterns_have(pattern, TRAIT_CHANGES_TYPE) && of[pattern].savable_bytes)
            claims.of[pattern] = of_all.of[pattern];
    return claims;
}
