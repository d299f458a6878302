/* What the scan recorded: snapshots, and the contents of each site. redspy-profile(5) has the
 * format.
 */
#ifndef REDSPY_PROFILE_SCAN_H
#define REDSPY_PROFILE_SCAN_H

#include "measure/heap_cost.h"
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

/* Equal slots, each of which holds only filler past its used bytes. */
struct slot_figures {
    uint64_t size, most_used, least_used;
    uint64_t count; /* 0 if there are none */
};

struct content_figures {
    enum content_kind kind; /* as guessed from the contents, like the size */
    uint64_t size;
    const struct width_figures *widths[SCAN_WIDTHS]; /* by log2 of size; NULL if nothing holds */
    uint64_t distinct;                               /* at the guessed size; 0 if many */
    LIST(struct counted_value) top;                  /* likewise */
    LIST(struct column_figures) columns;             /* empty unless there are records */
    struct slot_figures slots;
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
    struct object object;    /* the largest block */
    uint64_t block;          /* the number that it has for life, or MODEL_UNKNOWN */
    bool at_free;            /* one of the blocks was about to be freed */
    bool estimated;          /* scaled up from sampled small blocks */
    uint64_t sampled_blocks; /* how many of those were read; 0 if unknown */
    bool has_digest;
    uint64_t members, digest; /* hashes of which blocks these are, and of what they hold */
    struct block_total total;
    uint64_t untouched_bytes;
    uint64_t written_bytes;   /* the front that the figures are of, if the rest was never written */
    uint64_t zero_page_bytes; /* resident, in blocks that also hold something else */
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

/* A site that was live in a snapshot, whether or not it was read. */
struct live_site {
    const struct snapshot *snapshot;
    struct object object; /* the largest block */
    uint64_t block;       /* the number that it has for life, or MODEL_UNKNOWN */
    struct block_total total;
    uint64_t read_bytes;     /* in this snapshot */
    uint64_t overhead_bytes; /* the allocator's headers and rounding, beyond the total */
    uint64_t needless_bytes; /* if not 0, what a new type saves here: findings/python_joins.h */
    bool estimated;
};

/* What RSS is made of. */
enum account_part {
    ACCOUNT_HEAP,
    ACCOUNT_MAPPED,
    ACCOUNT_STATIC,
    ACCOUNT_STACK,
    ACCOUNT_FILE,
    ACCOUNT_OVERHEAD,
    ACCOUNT_FREE,
    ACCOUNT_OTHER,
    ACCOUNT_PARTS,
};

/* Why resident memory is in no site. */
enum unread_cause {
    UNREAD_STACKS,
    UNREAD_DEVICES,
    UNREAD_SCATTERED,
    UNREAD_STATICS,
    UNREAD_RESERVATIONS,
    UNREAD_INHERITED,
    UNREAD_CAUSES,
};

extern const char *const scan_account_names[ACCOUNT_PARTS];

struct snapshot {
    size_t index; /* in its process's list */
    const char *label;
    double time_ms;
    uint64_t rss_bytes, inspected_bytes, unreadable_bytes;
    LIST(const struct contents *) contents;

    /* Format 1 has none of the rest. */
    uint64_t peak_rss_bytes; /* so far */
    bool has_account;
    uint64_t account[ACCOUNT_PARTS];
    uint64_t free_page_bytes; /* the whole pages in ACCOUNT_FREE */
    enum allocator allocator;
    uint64_t unread[UNREAD_CAUSES];
    bool outside; /* the command took it, and not the library */
    LIST(const struct live_site *) sites;
    struct typed_records *typed; /* profile/typed.h; NULL unless it was examined */
};

/* A block that was neither read nor written from the time of a snapshot to its end. */
struct idle_block {
    struct object object;
    uint64_t resident_bytes;
    double since_ms, until_ms;
};

/* What a few spots of a block held, at moments unrelated to allocator calls. */
struct activity {
    uint64_t block;
    uint64_t looks, zero_looks, uniform_looks; /* uniform: all spots held one value */
    uint64_t changes;                          /* the most of any one spot */
    double first_ms, last_ms;
    double changed_ms; /* the last change; NaN if there was none */
};

struct scan_records {
    LIST(struct snapshot *) snapshots;      /* by time */
    LIST(const struct contents *) contents; /* by time; those of one snapshot stand together */
    struct snapshot *newest;                /* in the file: the records that follow are its own */
    LIST(const struct idle_block *) idle;
    LIST(struct python_data *) python; /* profile/python.h; by time */
    struct table activities;           /* by block */
};

void scan_parse_snapshot(struct record record);
void scan_parse_contents(struct record record);
void scan_parse_site(struct record record);
void scan_parse_idle(struct record record);
void scan_parse_activity(struct record record);

/* Takes the place of any earlier one of that block. `pool` is the model's. */
void scan_add_activity(struct pool *pool, struct process *process, struct activity activity);
/* NULL if the block was not watched. */
const struct activity *scan_activity_of(const struct process *process, uint64_t block);

/* Only the sizes and figures, which an array that the API analysed has too. */
struct contents *scan_parse_values(struct record record);
/* All but the object and the time. */
struct contents *scan_parse_group(struct record record);

#endif
