#include "findings/probe_ids.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static const char *function_of(const struct frame *frame)
{
    return frame->function ? frame->function : "";
}

static bool comes_before(const struct probe_count *other, const struct frame *frame)
{
    const struct frame *rival = other->context ? other->context->normal_stack.items : NULL;
    if (!rival || strcmp(function_of(rival), function_of(frame)) != 0)
        return false;
    return rival->line != frame->line ? rival->line < frame->line : rival->offset < frame->offset;
}

const char *probe_ids_of(struct pool *pool, const struct probe_findings *probes,
                         enum probe_kind kind, const struct probe_count *count)
{
    const struct frame *frame = count->context->normal_stack.items;
    size_t place = 0;
    LIST_EACH (other, probes->divisions)
        place += kind == PROBE_DIV && comes_before(&(*other)->division.count, frame);
    LIST_EACH (other, probes->fences)
        place += kind == PROBE_FENCE && comes_before(&(*other)->fence.count, frame);
    const char *key = pool_format(pool, "%s %s %zu", probes_names[kind], function_of(frame), place);
    return pool_format(pool, "%016" PRIx64, XXH64(key, strlen(key), 0));
}
