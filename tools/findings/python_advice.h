/* What the patterns mean for numpy, pandas and Python's objects, in the words of those. */
#ifndef REDSPY_FINDINGS_PYTHON_ADVICE_H
#define REDSPY_FINDINGS_PYTHON_ADVICE_H

#include "findings/patterns.h"
#include "profile/python.h"

/* What data of repeated objects would save as a category, or else with equal objects shared. */
uint64_t python_advice_saving(const struct python_data *data);

/* Drops or marks down the claims on Python's data that its user has no easy way to act on. */
void python_advice_adjust(struct claims *claims);

/* Rewords the advice on a claim, if that is on Python's data. */
void python_advice_reword(struct pool *pool, const struct claim *claim,
                          struct memory_advice *advice);

#endif
