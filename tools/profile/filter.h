/* Copies a profile line by line, leaving out the records of unwanted contexts. */
#ifndef REDSPY_PROFILE_FILTER_H
#define REDSPY_PROFILE_FILTER_H

#include <stdio.h>

#include "profile/model.h"

struct record_filter {
    struct model *model; /* has read the profile before */
    const bool *wanted;  /* by the index of each context that it had then */
    size_t context_count;
    uint64_t kept, dropped; /* records that name a context */
};

/* A record stays if any context that it names is wanted, or if it names none. The rule looks only
 * for members called "context", so it holds for types of record that are unknown here. */
bool filter_copy(struct record_filter *selection, const char *file_name, FILE *out);

#endif
