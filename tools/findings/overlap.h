/* Finds the moment at which intervals of time weigh most together. */
#ifndef REDSPY_FINDINGS_OVERLAP_H
#define REDSPY_FINDINGS_OVERLAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"

/* It includes its start, but not its end. */
struct interval {
    double start_ms, end_ms;
};

struct overlap_edge {
    double time_ms;
    uint64_t weight;
    bool opens;
};

typedef LIST(struct overlap_edge) overlap;

void overlap_add(struct pool *pool, overlap *intervals, struct interval interval, uint64_t weight);

/* The earliest such moment; NaN, which no interval includes, if nothing weighs anything. */
double overlap_peak(overlap *intervals);

bool overlap_includes(struct interval interval, double time_ms);

#endif
