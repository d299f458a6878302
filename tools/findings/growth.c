#include "findings/growth.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "findings/account.h"
#include "findings/types.h"

enum { NOISE_SHARES = 200, ESTIMATE_NOISE_SHARES = 10 }; /* of RSS, and of the estimate */

/* With their bytes as the new ones. */
static growth_list sizes_of(struct pool *pool, const struct report *report)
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

/* Without calling contexts, a large block's site changes as it grows or gets peers. */
static bool may_have_moved(const struct growth *size)
{
    return size->object && model_is_known_by_size(size->object) &&
           size->object->bytes >= SMALL_BLOCK_BYTES;
}

static bool have_one_name(const struct growth *a, const struct growth *b)
{
    const char *name = model_expression(a->object), *other = model_expression(b->object);
    return name && other ? !strcmp(name, other) : name == other;
}

/* Takes over from the sites that are gone, the largest first, as far as they fit. */
static void inherit(struct growth *heir, const growth_list *earlier)
{
    LIST_EACH (gone, *earlier)
        if (may_have_moved(gone) && have_one_name(gone, heir) &&
            gone->new_bytes > gone->old_bytes &&
            (heir->old_bytes + gone->new_bytes <= heir->new_bytes ||
             model_expression(heir->object))) {
            heir->old_bytes += gone->new_bytes;
            gone->old_bytes = gone->new_bytes;
        }
}

growth_list growth_between(struct pool *pool, const struct report *before,
                           const struct report *after)
{
    growth_list grown = {0}, earlier = sizes_of(pool, before), later = sizes_of(pool, after);
    if (!before->accounts->largest || !after->accounts->largest)
        return grown;
    struct table by_id = {0};
    LIST_EACH (size, earlier)
        *table_slot(pool, &by_id, size->id, strlen(size->id)) = size;
    LIST_EACH (growth, later) {
        struct growth *old = table_find(&by_id, growth->id, strlen(growth->id));
        if (old) /* which is then spoken for */
            growth->old_bytes = old->old_bytes = old->new_bytes;
    }
    LIST_EACH (growth, later) {
        if (!growth->old_bytes && may_have_moved(growth))
            inherit(growth, &earlier);
        uint64_t more = growth->new_bytes - growth->old_bytes;
        growth->is_noise = more < after->peak_rss_bytes / NOISE_SHARES ||
                           (growth->estimated && more < growth->old_bytes / ESTIMATE_NOISE_SHARES);
        if (growth->new_bytes > growth->old_bytes)
            *LIST_ADD(pool, grown) = *growth;
    }
    LIST_SORT(grown, compare_growth);
    return grown;
}
