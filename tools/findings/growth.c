#include "findings/growth.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "findings/account.h"
#include "findings/types.h"

enum { NOISE_SHARES = 200, ESTIMATE_NOISE_SHARES = 10 }; /* of RSS, and of the estimate */

/* With their bytes as the new ones. */
static growth_list holdings_of(struct pool *pool, const struct report *report)
{
    growth_list list = {0};
    LIST_EACH (site, report->accounts->sites)
        *LIST_ADD(pool, list) = (struct growth){site->largest->site->id, site->largest->object,
                                                .new_bytes = site->largest->total.resident_bytes,
                                                .estimated = site->largest->estimated};
    LIST_EACH (row, report->types->rows) {
        const struct type_figures *type = &(*row)->figures;
        *LIST_ADD(pool, list) = (struct growth){
            pool_format(pool, "%016" PRIx64, XXH64(type->name, strlen(type->name), 0)),
            .type = type->name, .new_bytes = type->resident_bytes, .estimated = type->estimated};
    }
    return list;
}

static int compare_growth(const void *left, const void *right)
{
    const struct growth *a = left, *b = right;
    int order = ORDER(b->new_bytes - b->old_bytes, a->new_bytes - a->old_bytes);
    return order ? order : strcmp(a->id, b->id);
}

growth_list growth_between(struct pool *pool, const struct report *before,
                           const struct report *after)
{
    growth_list grown = {0}, earlier = holdings_of(pool, before), later = holdings_of(pool, after);
    if (!before->accounts->largest || !after->accounts->largest)
        return grown;
    struct table by_id = {0};
    LIST_EACH (holding, earlier)
        *table_slot(pool, &by_id, holding->id, strlen(holding->id)) = holding;
    LIST_EACH (growth, later) {
        const struct growth *old = table_find(&by_id, growth->id, strlen(growth->id));
        growth->old_bytes = old ? old->new_bytes : 0;
        uint64_t more = growth->new_bytes - growth->old_bytes;
        growth->is_noise = more < after->peak_rss_bytes / NOISE_SHARES ||
                           (growth->estimated && more < growth->old_bytes / ESTIMATE_NOISE_SHARES);
        if (growth->new_bytes > growth->old_bytes)
            *LIST_ADD(pool, grown) = *growth;
    }
    LIST_SORT(grown, compare_growth);
    return grown;
}
