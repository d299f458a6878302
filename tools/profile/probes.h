/* The records of instruction probes: redspy-probes(7). */
#ifndef REDSPY_PROFILE_PROBES_H
#define REDSPY_PROFILE_PROBES_H

#include "profile/record.h"

/*
 * The probes: each one's name for --probe, the type of its records, and its list in a "probe_sites"
 * record and in a report. Its parser, findings and sections are functions named after those two.
 */
#define PROBE_ROWS(ROW)                                                                            \
    ROW(PROBE_DIV, "div", division, divisions)                                                     \
    ROW(PROBE_FENCE, "fence", fence, fences)

#define PROBE_NUMBER(number, name, type, list) number,
enum probe_kind { PROBE_ROWS(PROBE_NUMBER) PROBE_KINDS };

extern const char *const probes_names[PROBE_KINDS], *const probes_lists[PROBE_KINDS];

/* What every probed instruction that ran has. */
struct probe_count {
    const struct context *context; /* a sample; its location is the instruction */
    uint64_t executions;
    bool exact; /* false under a breakpoint, which stops counting after a budget */
};

struct divisor {
    uint64_t bits;  /* zero-extended */
    uint64_t count; /* exact if the counts add up to the executions; never too high */
};

struct division {
    struct probe_count count;
    unsigned bits;
    bool is_signed;
    uint64_t power_of_two;
    LIST(struct divisor) divisors; /* most frequent first */
};

/* When processes disagree, the earliest of these decides. */
enum fence_verdict {
    VERDICT_NEEDED,
    VERDICT_OVER_SYNCHRONIZED,
    VERDICT_REDUNDANT,
    VERDICT_UNKNOWN
};
enum reason {
    REASON_LOOP_ONLY_LOADS,
    REASON_ALREADY_ORDERED,
    REASON_EMPTY_WINDOW,
    REASON_ADJACENT_BARRIER,
    REASON_NONE
};
enum fence_instruction { FENCE_MFENCE, FENCE_LOCKED_NOP };

/* Their names, then NULL, which is also the name of REASON_NONE. */
extern const char *const probes_verdicts[], *const probes_reasons[], *const probes_instructions[];

struct fence {
    struct probe_count count;
    enum fence_instruction instruction;
    enum fence_verdict
        verdict; /* redundant is proved from the code; over-synchronized is observed */
    enum reason reason;
    uint64_t samples;
    bool non_temporal; /* such accesses, or cache flushes, are near */
};

enum placement {
    PLACED_JUMP,
    PLACED_BREAKPOINT,
    SKIPPED_DOUBTFUL,
    SKIPPED_UNMOVABLE,
    SKIPPED_NO_ROOM,
    SKIPPED_UNWRITABLE,
    SKIPPED_UNTRAPPABLE,
    PLACEMENTS,
};

/* "cannot be moved", and so on; NULL for a site that was placed. */
extern const char *const probes_skip_reasons[PLACEMENTS];

struct site_counts {
    bool searched; /* this probe was asked for */
    uint64_t placed[PLACEMENTS];
};

/* The sites in one module, whether they ran or not. */
struct probed_module {
    const char *path;
    struct site_counts sites[PROBE_KINDS];
};

struct probe_records {
    LIST(struct division *) divisions;
    LIST(struct fence *) fences;
    LIST(struct probed_module) modules; /* one may be listed more than once */
    struct table division_table, fence_table;
};

void probes_parse_division(struct record record);
void probes_parse_fence(struct record record);
void probes_parse_sites(struct record record);

/* In decimal, with its sign for idiv. */
struct phrase probes_divisor_text(const struct division *division, uint64_t bits);

#endif
