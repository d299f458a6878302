/* The patterns as they hold for what an examiner found at a site: each is a row's judge_typed. */
#ifndef REDSPY_FINDINGS_PATTERNS_TYPED_H
#define REDSPY_FINDINGS_PATTERNS_TYPED_H

#include "findings/members.h"
#include "findings/savings.h"

struct typed_claim {
    const struct typed_site *site;
    const struct site_records *records;
    struct memory_advice advice;
    member_advice_list members;
    const struct copy_figures *copies; /* whose values are repeated, or NULL */
    const struct typed_site
        *second_site;      /* the line's blocks of the other class of size, or NULL */
    uint64_t second_bytes; /* its part of the saving */
};

/* Each returns the saving, or 0. */
uint64_t typed_fields(struct pool *pool, struct typed_claim *claim);
uint64_t typed_padding(struct pool *pool, struct typed_claim *claim);
uint64_t typed_duplicate(struct pool *pool, struct typed_claim *claim);
uint64_t typed_capacity(struct pool *pool, struct typed_claim *claim);
uint64_t typed_overhead(struct pool *pool, struct typed_claim *claim);

/* For typed_duplicate: records of which the most is saved by sharing a member's values. */
uint64_t typed_shared_members(struct pool *pool, struct typed_claim *claim);

/* The best claim of a pattern that has a judge_typed. It saves nothing if there is none. */
struct claim typed_judge(struct pool *pool, const struct site_records *records,
                         enum pattern pattern);

/* Whether an examiner knows better than the pattern's guess from the bytes. */
bool typed_supersedes(const struct site_records *records, enum pattern pattern);

trend_list typed_trend(struct pool *pool, const struct claim *claim);

/* What goes before advice to change a type's members. The type may be NULL. */
const char *typed_foreign_preface(const struct declared_type *type);

#endif
