/* Which patterns hold for some contents, and what each would save. See redspy-patterns(7). */
#ifndef REDSPY_FINDINGS_PATTERNS_H
#define REDSPY_FINDINGS_PATTERNS_H

#include "findings/dialect.h"
#include "profile/arrays.h"
#include "profile/scan.h"

/* The table, in the order of judging. Each row's `struct pattern_rules` is in patterns/. */
#define PATTERN_ROWS(ROW)                                                                          \
    ROW(PATTERN_ZERO, zero_pattern)                                                                \
    ROW(PATTERN_CONSTANT, constant_pattern)                                                        \
    ROW(PATTERN_SEQUENCE, sequence_pattern)                                                        \
    ROW(PATTERN_DUPLICATE, duplicate_pattern)                                                      \
    ROW(PATTERN_SPARSE, sparse_pattern)                                                            \
    ROW(PATTERN_NARROW, narrow_pattern)                                                            \
    ROW(PATTERN_DICTIONARY, dictionary_pattern)                                                    \
    ROW(PATTERN_RUNS, runs_pattern)                                                                \
    ROW(PATTERN_FIELDS, fields_pattern)                                                            \
    ROW(PATTERN_PADDING, padding_pattern)                                                          \
    ROW(PATTERN_CAPACITY, capacity_pattern)                                                        \
    ROW(PATTERN_IDLE, idle_pattern)                                                                \
    ROW(PATTERN_OVERHEAD, overhead_pattern)                                                        \
    ROW(PATTERN_RETAINED, retained_pattern)

#define PATTERN_NUMBER(number, rules) number,
enum pattern { PATTERN_ROWS(PATTERN_NUMBER) PATTERN_COUNT };

enum pattern_trait {
    TRAIT_CHANGES_TYPE = 1 << 0,    /* so it must suit every block of that type, at every moment */
    TRAIT_DROPS_CONTENTS = 1 << 1,  /* the advice is to keep no array */
    TRAIT_COMPARES_BLOCKS = 1 << 2, /* so one block, seen alone, cannot speak against it */
    TRAIT_ENCODES = 1 << 3,         /* it says nothing new where all values are equal */
    TRAIT_ALLOWS_ZEROS = 1 << 4,    /* a block that is still all zero does not speak against it */
    TRAIT_ALLOWS_CONSTANT = 1 << 5, /* nor one that still has any one value */
    TRAIT_NEEDS_REST = 1 << 6, /* it is wrong for a work array, which holds it only between steps */
};

/* Whether a block is written again once it is filled. */
enum writes { WRITES_UNKNOWN, WRITES_NONE, WRITES_SEEN };

/* What one process recorded of one site. Each list is in order of time. */
struct site_records {
    const struct process *process;
    const struct object *object;
    LIST(const struct contents *) contents;
    LIST(const struct live_site *) listings;
    LIST(const struct idle_block *) idle;
};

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
    const struct declared_type *declared; /* may be NULL */
    struct element element;
    enum dialect dialect;
    const struct width_figures *figures; /* at the element's size; may be NULL */
    struct block_total total;            /* the blocks for which it holds */
    uint64_t unwritten_bytes; /* the tails of those blocks, which the figures leave out */
    enum writes writes;
    uint64_t savable_bytes; /* 0 if it does not hold */
    double discount;        /* the share by which its merit is less than its saving suggests */
    bool trivial;           /* it holds only because all values are equal */
    bool lossy;             /* runs within the tolerance, not of equal values */
    struct number_type narrow_type;       /* narrow */
    uint64_t code_bits;                   /* dictionary */
    bool of_zero_pages;                   /* runs: only those count */
    uint64_t runs;                        /* runs */
    const struct snapshot *snapshot;      /* retained: that of the peak */
    LIST(const struct idle_block *) idle; /* idle: those that matter */
    const struct typed_claim *typed;      /* patterns/typed.h, if it rests on an examination */
};

struct claims {
    struct claim of[PATTERN_COUNT];
};

/* A claim in words. The text may quote names from a binary, so it is not yet fit for a terminal. */
struct memory_advice {
    const char *shape;    /* "int32[9,248,000] (guessed)" */
    const char *evidence; /* "values 0..1998" */
    const char *change;   /* "try uint16_t; that range holds for this input only" */
};

struct typed_claim;

struct pattern_rules {
    const char *name, *summary; /* a word, and a title for any of its findings */
    double ease;     /* what its saving is worth beside that of narrowing, for the work it takes */
    unsigned traits; /* enum pattern_trait */
    /* Gives the evidence and the change, and may replace the shape. */
    void (*advise)(struct pool *pool, const struct claim *claim, struct memory_advice *advice);

    /* A pattern of values fills in a claim that saves nothing yet, if it holds at that moment.
     * `earlier` has the claims of the rows above. */
    void (*judge)(struct claim *claim, const struct claims *earlier);
    /* Optional: whether looks at other moments saw something else. */
    bool (*is_contradicted)(const struct claim *claim, const struct activity *activity);

    /* Any other pattern has these instead: it is judged once, and says what it saves when. */
    void (*judge_site)(struct pool *pool, struct claim *claim, const struct site_records *records);
    uint64_t (*saving_in)(const struct claim *claim, const struct site_records *records,
                          const struct snapshot *snapshot);

    /* Optional, or the only one: judges and words what an examiner found. Returns the saving. */
    uint64_t (*judge_typed)(struct pool *pool, struct typed_claim *claim);
};

#define PATTERN_DECLARATION(number, rules) extern const struct pattern_rules rules;
PATTERN_ROWS(PATTERN_DECLARATION)

extern const struct pattern_rules *const pattern_table[PATTERN_COUNT];

static inline const char *patterns_name(enum pattern pattern)
{
    return pattern_table[pattern]->name;
}

/* Whether it has any of them. */
static inline bool patterns_have(enum pattern pattern, unsigned traits)
{
    return pattern_table[pattern]->traits & traits;
}

/* In both, `declared` may be NULL. */
struct element patterns_element(const struct contents *contents,
                                const struct declared_type *declared);
struct claims patterns_judge(const struct contents *contents, const struct declared_type *declared,
                             enum dialect dialect);

/* Its saving, marked down by how much work the change is: the highest is the one to act on. */
double patterns_merit(const struct claim *claim);

#endif
