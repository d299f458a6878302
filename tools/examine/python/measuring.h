/* Measures arrays and columns as the types that they have. */
#ifndef REDSPY_EXAMINE_PYTHON_MEASURING_H
#define REDSPY_EXAMINE_PYTHON_MEASURING_H

#include "examine/python/data.h"
#include "measure/measure.h"

enum { MEASURING_TRIAL_ROWS = 4096 };

/* The first rows of a table, which the trial of each of its columns would read again. */
struct head {
    uintptr_t start;
    size_t bytes;
    char *copy;
};

struct plan measuring_plan(struct dtype dtype);

/* Each pass over a column of a table reads all of that, so its first rows must show promise. */
void measuring_column(struct interpreter *python, const struct ndarray *array, struct head head,
                      struct group *group);

/* Fills in the group of each of the first `count` data that holds no references. */
void measuring_data(struct data *data, struct group *groups, size_t count);

#endif
