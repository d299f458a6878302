/* Which patterns hold for some contents, and what each would save. redspy-scan(7) defines them. */
#ifndef REDSPY_FINDINGS_PATTERNS_H
#define REDSPY_FINDINGS_PATTERNS_H

#include "findings/dialect.h"
#include "profile/arrays.h"
#include "profile/scan.h"

enum pattern {
    PATTERN_ZERO,
    PATTERN_CONSTANT,
    PATTERN_SEQUENCE,
    PATTERN_DUPLICATE,
    PATTERN_SPARSE,
    PATTERN_NARROW,
    PATTERN_DICTIONARY,
    PATTERN_RUNS,
    PATTERN_FIELDS,
    PATTERN_COUNT,
};

extern const char *const pattern_names[PATTERN_COUNT];

/* The one type that contents are taken to have. */
struct element {
    const char *name; /* "int32", "double", "pointer", "struct particle" */
    uint64_t size;
    bool declared;
    enum content_kind kind;
    enum value_kind values;
};

struct claim {
    enum pattern pattern;
    const struct contents *contents;
    struct element element;
    enum dialect dialect;
    const struct width_figures *figures; /* at the element's size; may be NULL */
    struct block_total total;            /* the blocks for which it holds */
    uint64_t savable_bytes;              /* 0 if it does not hold */
    bool trivial;                        /* it holds only because all values are equal */
    bool lossy;                          /* runs within the tolerance, not of equal values */
    struct number_type narrow_type;      /* narrow */
    uint64_t code_bits;                  /* dictionary */
    bool of_zero_pages;                  /* runs: only those count */
    uint64_t runs;                       /* runs */
};

struct claims {
    struct claim of[PATTERN_COUNT];
};

/* `declared` may be NULL. */
struct claims patterns_judge(const struct contents *contents, const struct declared_type *declared,
                             enum dialect dialect);

/* Its saving, marked down by how much work the change is: the highest is the one to act on. */
double patterns_merit(const struct claim *claim);

#endif
