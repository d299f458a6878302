/* What the figures of a declared type's members say: which could be smaller, or go. */
#ifndef REDSPY_FINDINGS_MEMBERS_H
#define REDSPY_FINDINGS_MEMBERS_H

#include "findings/dialect.h"
#include "profile/typed.h"

/* Of fewer, only long arrays are judged, by their elements. */
enum { MEMBERS_FEWEST_OBJECTS = 64 };

struct member_advice {
    struct member_figures figures;
    const char *pattern; /* "zero", "constant", "duplicate" or "narrow"; NULL if it is to stay */
    const char *evidence, *advice; /* the evidence may be there without a pattern */
    uint64_t new_alignment;
    double new_size;        /* a share of the distinct values included */
    uint64_t savable_bytes; /* its part of the finding's */
};

typedef LIST(struct member_advice) member_advice_list;

/* Of `objects` objects. */
struct member_advice members_judge(struct pool *pool, const struct member_figures *member,
                                   uint64_t objects, enum dialect dialect);

/* Of one object with all that advice taken, and its members in the best order. */
double members_new_size(const member_advice_list *members, bool padded);

/* Makes each type's figures cover every examination of it, in every process. */
void members_merge_examinations(struct model *model);

#endif
