/*
 * Gathers the figures from which patterns are told, over one or more blocks fed in pieces.
 *
 * The contents are read at each width. A sample says what could hold; a reading is closed as soon
 * as nothing can hold for it, so random-looking data costs little. The figures of a reading that
 * is still open at the end are exact for all that was fed.
 */
#ifndef REDSPY_VALUES_STATISTICS_H
#define REDSPY_VALUES_STATISTICS_H

#include "values/guess.h"

enum {
    STATISTICS_WIDTHS = 4, /* readings[i] has elements of 1 << i bytes */
    STATISTICS_TOP_VALUES = 5,
    STATISTICS_COLUMNS = GUESS_MAX_STRIDE / 4,
    STATISTICS_ROW_WORDS = 8 * STATISTICS_COLUMNS,
};

struct statistics_plan {
    struct guess guess;
    bool type_is_known;      /* read at the guess's width only */
    size_t max_width;        /* as for guess_element */
    size_t stride;           /* of records that start where each block does, or 0 */
    uint64_t bytes;          /* about how much will be fed */
    uint64_t known_distinct; /* spares counting the values, the dearest pass; or 0 */
    double tolerance;
};

struct reading {
    bool open;
    bool repetitive;   /* the sample was nearly sparse, or had long runs */
    bool drifts;       /* it had long runs within the tolerance: `near_runs` is gathered */
    bool as_floats;    /* `floats` is gathered */
    bool integer_step; /* each block is a sequence of integers */
    bool float_step;   /* each block is a sequence of floats, up to rounding */
    uint64_t elements;
    struct integer_summary integers;
    struct float_summary floats;
    struct run_summary near_runs;
    double first_float, previous_float, step;
};

/* The 32-bit words of a record: see struct column_summary. */
struct column {
    uint32_t reference, varying, magnitude;
};

struct figures {
    struct guess guess;
    struct reading readings[STATISTICS_WIDTHS];
    size_t distinct; /* at the guess's width; 0 if there are too many */
    size_t top_count;
    struct value_count top[STATISTICS_TOP_VALUES];
    size_t stride; /* 0 if no field is constant or narrow */
    struct column columns[STATISTICS_COLUMNS];
};

struct statistics {
    struct statistics_plan plan;
    const struct guess_tools *tools;
    struct figures figures;
    uint64_t next_offset;
    uint64_t zero_bytes, unseen_bytes; /* skipped */
    uintptr_t upcoming; /* the caller's: as much here as in a piece may be prefetched; or 0 */
    bool counts_values, has_reference;
    /* Where most of the sample is runs of one word, those are counted and not read again. */
    bool has_background;
    uint64_t background, squeezed[GUESS_MAX_SAMPLE / 8];
    /* Columns are gathered for a row of records at once, which is a whole number of vectors. */
    size_t row_words;
    uint32_t reference[STATISTICS_ROW_WORDS], varying[STATISTICS_ROW_WORDS];
    uint32_t magnitude[STATISTICS_ROW_WORDS];
    /* Where the sample was all zeros, the type is guessed from what else turns up. */
    size_t oddity_count;
    uint64_t oddities[256];
};

/*
 * It uses `tools` and their scratch dictionary until it is finished. The sample has at most
 * GUESS_MAX_SAMPLE bytes.
 */
void statistics_begin(struct statistics *statistics, const struct statistics_plan *plan,
                      const void *sample, size_t sample_bytes, const struct guess_tools *tools);

/* Whether anything could still hold. If not, there is no need to feed the rest. */
bool statistics_is_open(const struct statistics *statistics);

/* Whether a smaller type holds all that a reading has seen so far. */
bool statistics_may_be_narrow(const struct reading *reading, size_t width);

/*
 * `offset` is the piece's place in its block, a multiple of 8. One that does not follow the last
 * piece starts a new block or ends a gap. The caller provides the default floating-point
 * environment.
 */
void statistics_add(struct statistics *statistics, const void *piece, size_t bytes,
                    uint64_t offset);

/*
 * Tells of parts that are not fed: zeros that cost no RAM, and bytes that may hold anything. They
 * add no elements, but end sequences and count against the common value. The zeros are also among
 * the values.
 */
void statistics_skip(struct statistics *statistics, uint64_t zero_bytes, uint64_t unseen_bytes);

const struct figures *statistics_finish(struct statistics *statistics);

#endif
