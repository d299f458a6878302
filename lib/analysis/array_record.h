/* Writes one analysed array to the profile. In a session. */
#ifndef REDSPY_ANALYSIS_ARRAY_RECORD_H
#define REDSPY_ANALYSIS_ARRAY_RECORD_H

#include "objects/object.h"
#include "values/grouping.h"

struct analysed_array {
    const char *name;
    context_id context;
    struct object object;
    unsigned flags; /* REDSPY_APPROX and its kin */
    struct grouping_request request;
    struct grouping grouping;
};

void array_record_write(const struct analysed_array *array);

#endif
