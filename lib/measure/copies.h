/* Finds equal blocks among those that a snapshot measured. */
#ifndef REDSPY_MEASURE_COPIES_H
#define REDSPY_MEASURE_COPIES_H

#include "measure/measure.h"

/*
 * Fills in each group's `copies` and `original`: of equal blocks, the oldest is the original. False
 * if memory ran out.
 */
bool copies_find(struct source *source, struct group *groups, size_t group_count);

#endif
