/* Reads a group of like blocks from a source, and gathers their figures. */
#ifndef REDSPY_MEASURE_MEASURE_H
#define REDSPY_MEASURE_MEASURE_H

#include "measure/reader.h"
#include "measure/target.h"
#include "values/slots.h"
#include "values/statistics.h"

enum {
    MEASURE_MAP_CELLS = 64,
    MEASURE_OWN_GUESS_BYTES = 256 << 10 /* from here on, a block's own sample tells its sort */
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
    uint64_t read_bytes;      /* not scaled up */
    uint64_t tail_bytes; /* at the ends of blocks from malloc, never written and in no figure */
    uint64_t members, digest; /* hashes of which blocks these are, and of what they hold */
    struct slots slots;
    struct figures figures;
    bool has_open_reading;
    /* For parts of the largest block: the bytes compared, and those that repeat earlier ones. */
    uint64_t compared[MEASURE_MAP_CELLS], repeated[MEASURE_MAP_CELLS];
};

/* How blocks are to be read. */
struct plan {
    struct guess_tools tools; /* without its scratch */
    double tolerance;
    bool exact;                        /* every small block has a record, and is read */
    uint8_t number;                    /* the low bits of the snapshot's, for the notes */
    uint64_t last_serial;              /* of a block that is about to be freed, or 0 */
    struct guess element;              /* their type, if that is known; else of no width */
    const struct kernel_tools *memory; /* a giver of huge pages, or NULL */
};

struct measure_buffers {
    _Alignas(64) char piece[READER_PIECE_BYTES];
    struct batch batch;
};

/* The working memory, of which most is touched only when needed. */
struct measure {
    struct measure_buffers own_buffers, *buffers;
    char sample[GUESS_MAX_SAMPLE];
    struct plan plan;
    int error; /* as in struct reader */
    struct statistics statistics;
    struct pages pages;
    struct dictionary dictionary;
};

void measure_begin(struct measure *measure, struct source *source, const struct plan *plan);

/* Equal for blocks that seem to hold the same sort of values. */
uint8_t measure_likeness(struct measure *measure, const struct target *target);

/*
 * Fills in all but `copies` and `original`, and the targets' hashes. A block of zeros that is being
 * freed may have been wiped, so it is left out unless it is alone.
 */
void measure_group(struct measure *measure, struct group *group, struct target *targets,
                   size_t count);

/* Roughly the bytes for which a group might give a finding. */
uint64_t measure_redundant_bytes(const struct group *group);

#endif
