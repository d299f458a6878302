/* A claim in words. The text may quote names from a binary, so it is not yet fit for a terminal. */
#ifndef REDSPY_FINDINGS_MEMORY_ADVICE_H
#define REDSPY_FINDINGS_MEMORY_ADVICE_H

#include "findings/patterns.h"

struct memory_advice {
    const char *shape;    /* "int32[9,248,000] (guessed)" */
    const char *evidence; /* "values 0..1998" */
    const char *change;   /* "try uint16_t; that range holds for this input only" */
};

/* `declared` is what the claim was judged with. */
struct memory_advice memory_advice_for(struct pool *pool, const struct claim *claim,
                                       const struct declared_type *declared);

/* A value of the claim's element type, for people. */
struct phrase memory_advice_value(const struct claim *claim, uint64_t bits);

struct common_value {
    uint64_t bits;
    double share;
};

typedef LIST(struct common_value) common_value_list;

/* The values that stand out in a claim's contents, most frequent first; there may be none. */
common_value_list memory_advice_common_values(struct pool *pool, const struct claim *claim);

/* Other contents that a duplicate's blocks equal; NULL if they equal each other. */
const struct contents *memory_advice_original(const struct claim *claim);

#endif
