/* Puts a claim into words. */
#ifndef REDSPY_FINDINGS_MEMORY_ADVICE_H
#define REDSPY_FINDINGS_MEMORY_ADVICE_H

#include "findings/patterns.h"

struct memory_advice memory_advice_for(struct pool *pool, const struct claim *claim);

struct common_value {
    uint64_t bits, count;
    double share;
    const char *text; /* in place of the bits, if an examiner gave it */
};

typedef LIST(struct common_value) common_value_list;

/* The values that stand out in a claim's contents, most frequent first; there may be none. */
common_value_list memory_advice_common_values(struct pool *pool, const struct claim *claim);
struct phrase memory_advice_value(const struct claim *claim, const struct common_value *value);

#endif
