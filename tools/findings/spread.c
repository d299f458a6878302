#include "findings/spread.h"

#include <string.h>

static int compare_savings(const void *left, const void *right)
{
    const struct history *a = *(const struct history *const *)left;
    const struct history *b = *(const struct history *const *)right;
    int order = ORDER(a->claim.savable_bytes, b->claim.savable_bytes);
    return order ? order : ORDER(a->process->index, b->process->index);
}

struct spread spread_of(const struct memory_site *finding)
{
    struct pool pool = {0};
    size_t count = finding->processes.count;
    const struct history **sorted = pool_allocate(&pool, count, sizeof(void *));
    memcpy(sorted, finding->processes.items, count * sizeof(void *));
    pool_sort(sorted, count, sizeof(void *), compare_savings);
    struct spread spread = {sorted[0], sorted[(count - 1) / 2], sorted[count - 1]};
    pool_release(&pool);
    return spread;
}

static bool drops_contents(const struct history *history)
{
    return history->claim.savable_bytes &&
           patterns_have(history->claim.pattern, TRAIT_DROPS_CONTENTS);
}

static bool holds_the_same(const struct claim *a, const struct claim *b)
{
    if (a->pattern != b->pattern)
        return false;
    if (a->pattern != PATTERN_SEQUENCE)
        return a->contents->constant_bits == b->contents->constant_bits;
    return a->figures->floats && b->figures->floats
               ? a->figures->floats->step == b->figures->floats->step
               : a->figures->step == b->figures->step;
}

void spread_qualify(struct pool *pool, const struct memory_site *site, struct memory_advice *advice,
                    const struct history *advised)
{
    if (!drops_contents(advised))
        return;
    uint64_t with_data = 0, with_other_values = 0;
    LIST_EACH (other, site->histories)
        if (!drops_contents(*other) || ((*other)->fading && !advised->fading))
            with_data += (*other)->resident_bytes >= advised->claim.savable_bytes / 4;
        else
            with_other_values += !holds_the_same(&advised->claim, &(*other)->claim);
    if (with_other_values)
        advice->evidence = pool_format(pool, "%s, but with other values in %s", advice->evidence,
                                       phrase_plural(with_other_values, "process").text);
    if (with_data)
        advice->change = pool_format(pool, "the site holds real data in %s; for the rest: %s",
                                     phrase_plural(with_data, "process").text, advice->change);
}
