/* The functions that the records of a set of profiles pass through. */
#ifndef REDSPY_FINDINGS_FUNCTIONS_H
#define REDSPY_FINDINGS_FUNCTIONS_H

#include "profile/model.h"

typedef LIST(const char *) function_list;

/* Their names, sorted, so that the order of the profiles does not matter. An ID is a place here,
 * counted from 1. */
function_list functions_list(struct model *model);

/* For each context, by index: whether it passes through a function whose name is in the table. */
const bool *functions_passed_through(struct model *model, const struct table *names);

/* A C++ function also goes by its name without the parameters. */
bool functions_match(struct pool *pool, const char *glob, const char *name);

#endif
