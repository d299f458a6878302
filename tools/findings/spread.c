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
