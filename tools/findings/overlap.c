#include "findings/overlap.h"

#include <math.h>

void overlap_add(struct pool *pool, overlap *spans, struct span span, uint64_t weight)
{
    if (span.start_ms >= span.end_ms)
        return;
    *LIST_ADD(pool, *spans) = (struct overlap_edge){span.start_ms, weight, true};
    *LIST_ADD(pool, *spans) = (struct overlap_edge){span.end_ms, weight, false};
}

static int compare_edges(const void *left, const void *right)
{
    const struct overlap_edge *a = left, *b = right;
    int order = ORDER(a->time_ms, b->time_ms);
    return order ? order : ORDER(a->opens, b->opens);
}

double overlap_peak(overlap *spans)
{
    LIST_SORT(*spans, compare_edges);
    double peak_ms = NAN;
    uint64_t weight = 0, most = 0;
    LIST_EACH (edge, *spans) {
        weight = edge->opens ? weight + edge->weight : weight - edge->weight;
        if (weight > most) {
            most = weight;
            peak_ms = edge->time_ms;
        }
    }
    return peak_ms;
}

bool overlap_includes(struct span span, double time_ms)
{
    return span.start_ms <= time_ms && time_ms < span.end_ms;
}
