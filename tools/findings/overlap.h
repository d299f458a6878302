/* Finds the moment at which spans of time weigh most together. */
#ifndef REDSPY_FINDINGS_OVERLAP_H
#define REDSPY_FINDINGS_OVERLAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"

/* It includes its start, but not its end. */
struct span {
    double start_ms, end_ms;
};

struct overlap_edge {
    double time_ms;
    uint64_t weight;
    bool opens;
};

typedef LIST(struct overlap_edge) overlap;

void overlap_add(struct pool *pool, overlap *spans, struct span span, uint64_t weight);

/* The earliest such moment; NaN, which no span includes, if nothing weighs anything. */
double overlap_peak(overlap *spans);

bool overlap_includes(struct span span, double time_ms);

#endif
