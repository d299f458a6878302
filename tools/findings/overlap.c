#include "findings/overlap.h"

#include <math.h>

void overlap_add(struct pool *pool, overlap *intervals, struct interval interval, uint64_t weight)
{
    if (interval.start_ms >= interval.end_ms)
        return;
    *LIST_ADD(pool, *intervals) = (struct overlap_edge){interval.start_ms, weight, true};
    *LIST_ADD(pool, *intervals) = (struct overlap_edge){interval.end_ms, weight, false};
}

static int compare_edges(const void *left, const void *right)
{
    const struct overlap_edge *a = left, *b = right;
    int order = ORDER(a->time_ms, b->time_ms);
    return order ? order : ORDER(a->opens, b->opens);
}

double overlap_peak(overlap *intervals)
{
    LIST_SORT(*intervals, compare_edges);
    double peak_ms = NAN;
    uint64_t weight = 0, most = 0;
    LIST_EACH (edge, *intervals) {
        weight = edge->opens ? weight + edge->weight : weight - edge->weight;
        if (weight > most) {
            most = weight;
            peak_ms = edge->time_ms;
        }
    }
    return peak_ms;
}

bool overlap_includes(struct interval interval, double time_ms)
{
    return interval.start_ms <= time_ms && time_ms < interval.end_ms;
}
