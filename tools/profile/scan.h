/* What the scan recorded: snapshots, and the contents of each site. redspy-scan(7) has the format.
 */
#ifndef REDSPY_PROFILE_SCAN_H
#define REDSPY_PROFILE_SCAN_H

#include "profile/record.h"

enum { SCAN_WIDTHS = 4, SCAN_MAP_CELLS = 64, SCAN_MAX_STRIDE = 512, SCAN_MAP_UNREAD = -1 };

enum content_kind {
    CONTENT_BLANK,
    CONTENT_TEXT,
    CONTENT_POINTER,
    CONTENT_INTEGER,
    CONTENT_FLOAT,
};

struct float_figures {
    double minimum, maximum; /* NaN aside */
    bool has_nan, whole, single;
    bool has_step;
    double step;
    uint64_t runs; /* within the tolerance; 0 if they were not counted */
};

/* The contents read as elements of one size. */
struct width_figures {
    uint64_t size, elements;
    uint64_t common_bits, commons, repeats;
    int64_t minimum, maximum, step; /* the step is 0 unless it is constant */
    const struct float_figures *floats;
};

/* One 32-bit word of a record, over all records. */
struct column_figures {
    uint32_t reference; /* its value in one of them */
    uint32_t varying;   /* the bits that are not always the same */
    uint32_t magnitude; /* the bits that ever differ from its sign */
};

struct counted_value {
    uint64_t bits, count;
};

struct content_figures {
    enum content_kind kind; /* as guessed from the contents, like the size */
    uint64_t size;
    const struct width_figures *widths[SCAN_WIDTHS]; /* by log2 of size; NULL if nothing holds */
    uint64_t distinct;                               /* at the guessed size; 0 if many */
    LIST(struct counted_value) top;                  /* likewise */
    LIST(struct column_figures) columns;             /* empty unless there are records */
    double tolerance;
};

struct block_total {
    uint64_t blocks, bytes, resident_bytes;
};

/* Lets equal blocks be found across processes. */
struct block_hash {
    uint64_t bytes, resident_bytes, hash;
};

/* The blocks of one site that look alike, at one moment. */
struct contents {
    const struct snapshot *snapshot; /* NULL for one block, looked at as it was freed */
    double time_ms;
    struct object object; /* the largest block */
    bool at_free;         /* one of the blocks was about to be freed */
    bool estimated;       /* scaled up from sampled small blocks */
    struct block_total total;
    uint64_t untouched_bytes;
    uint64_t zero_page_bytes;          /* resident, in blocks that also hold something else */
    struct block_total zero, constant; /* the blocks that are wholly so */
    uint64_t constant_bits;            /* eight bytes of one of them */
    struct block_total copies;         /* the blocks that equal an older one */
    uint64_t item, original_item;      /* its number in the snapshot; that of such an older one */
    LIST(struct block_hash) hashes;    /* of large, private blocks that are not constant */
    struct content_figures figures;
    /* For equal parts of the largest block: the percentage of bytes that repeat those of the
     * element or record before, or SCAN_MAP_UNREAD where it is untouched, stale or unreadable. */
    int8_t map[SCAN_MAP_CELLS];
    size_t map_cells;
};

struct snapshot {
    size_t index; /* in its process's list */
    const char *label;
    double time_ms;
    uint64_t rss_bytes, inspected_bytes, unreadable_bytes;
    LIST(const struct contents *) contents;
};

struct scan_records {
    LIST(struct snapshot *) snapshots;      /* by time */
    LIST(const struct contents *) contents; /* by time; those of one snapshot stand together */
};

void scan_parse_snapshot(struct record record);
void scan_parse_contents(struct record record);

/* Only the sizes and figures, which an array that the API analysed has too. */
struct contents *scan_parse_values(struct record record);

#endif
