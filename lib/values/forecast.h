/* Estimates from a sample how many different values an array has. No figure depends on it. */
#ifndef REDSPY_VALUES_FORECAST_H
#define REDSPY_VALUES_FORECAST_H

#include "values/grouping.h"

enum { FORECAST_SAMPLES = 4096 };

/* For an array of at least FORECAST_SAMPLES elements. Returns false if memory ran out. */
bool forecast_distinct(const struct grouping_request *request, const struct kernel_tools *tools,
                       uint64_t *distinct);

#endif
