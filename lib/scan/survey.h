/* Reads a group of like blocks and gathers their figures. In a session. */
#ifndef REDSPY_SCAN_SURVEY_H
#define REDSPY_SCAN_SURVEY_H

#include "analysis/figures.h"
#include "scan/reader.h"

enum {
    SURVEY_MAP_CELLS = 64,
    SURVEY_UNIFORM_NOTE = STALE_NOTES, /* set on a block that was zero or constant when last seen */
};

/* The blocks of one site that look alike. Totals of sampled blocks are scaled up. */
struct group {
    struct target *targets;
    size_t count;
    const struct target *largest;
    struct block_total total, zero, constant, copies;
    uint64_t constant_bits;
    size_t original; /* a group that holds what one of the copies equals */
    uint64_t untouched_bytes, unreadable_bytes;
    uint64_t zero_page_bytes; /* in blocks that also hold something else */
    struct figures figures;
    bool promising; /* a pattern may hold */
    /* For parts of the largest block: the bytes compared, and those that repeat earlier ones. */
    uint64_t compared[SURVEY_MAP_CELLS], repeated[SURVEY_MAP_CELLS];
};

/* The working memory, of which most is touched only when needed. */
struct survey {
    _Alignas(64) char piece[READER_PIECE_BYTES];
    char sample[GUESS_MAX_SAMPLE];
    bool forked, shares_pages; /* as in struct reader */
    int error;                 /* as in struct reader */
    uint64_t last_serial;      /* of a block that is about to be freed, or 0 */
    struct guess_tools tools;
    struct statistics statistics;
    struct read_ahead ahead;
    struct residency residency;
    struct dictionary dictionary;
};

/* Equal for blocks that seem to hold the same sort of values; 0 for those too small to tell. */
uint8_t survey_likeness(struct survey *survey, struct target *target);

/*
 * Fills in all but `copies` and `original`, and the targets' hashes. A block of zeros that is being
 * freed may have been wiped, so it is left out unless it is alone.
 */
void survey_group(struct survey *survey, struct group *group, struct target *targets, size_t count);

/* Adds a target, or as many blocks as it stands for. */
void survey_add_to_total(struct block_total *total, const struct target *target);

#endif
