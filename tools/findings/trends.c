#include "findings/trends.h"

uint64_t trends_redundant_bytes(const struct array_call *call)
{
    return (call->elements - call->distinct) * call->type_size;
}

static void add_call(struct pool *pool, struct array_trend *trend, const struct array_call *call)
{
    size_t count = trend->calls.count;
    trend->processes +=
        !count || trend->calls.items[count - 1]->process->first_image != call->process->first_image;
    *LIST_ADD(pool, trend->calls) = call;
    trend->reported_calls += call->reported;
    if (!count || call->redundancy < trend->least)
        trend->least = call->redundancy;
    if (call->redundancy > trend->most)
        trend->most = call->redundancy;
    if (call->reported || !trend->reported_calls)
        trend->shown = call;
}

static int compare_trends(const void *left, const void *right)
{
    const struct array_trend *a = *(struct array_trend *const *)left;
    const struct array_trend *b = *(struct array_trend *const *)right;
    int order = ORDER(b->shown->reported, a->shown->reported);
    if (!order)
        order = ORDER(trends_redundant_bytes(b->shown), trends_redundant_bytes(a->shown));
    return order ? order : ORDER(a->order, b->order);
}

const struct array_trends *trends_build(struct model *model)
{
    struct pool *pool = &model->pool;
    struct array_trends *all = POOL_NEW(pool, struct array_trends);
    struct table sites = {0};
    LIST_EACH (process, model->processes) {
        LIST_EACH (call, (*process)->arrays) {
            const void *key[] = {(*call)->context, (*call)->name};
            void **slot = table_slot(pool, &sites, key, sizeof key);
            if (!*slot) {
                struct array_trend *trend = POOL_NEW(pool, struct array_trend);
                trend->order = all->calls;
                *slot = *LIST_ADD(pool, all->trends) = trend;
            }
            add_call(pool, *slot, *call);
            all->calls++;
        }
    }
    LIST_SORT(all->trends, compare_trends);
    LIST_EACH (trend, all->trends)
        all->reported_trends += (*trend)->shown->reported;
    return all;
}
