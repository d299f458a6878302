/* Looks at live memory and records what it holds. In a session, one thread at a time. */
#ifndef REDSPY_SCAN_SNAPSHOT_H
#define REDSPY_SCAN_SNAPSHOT_H

#include "objects/blocks.h"

/* Less than this is no reason for a process that was not asked for a profile to leave one. */
enum { SNAPSHOT_WEIGHTY_BYTES = 1 << 20 };

/* What forks have done to this process's pages. */
enum lineage {
    LINEAGE_ALONE,
    LINEAGE_PARENT, /* it has forked, so may share them */
    LINEAGE_CHILD,  /* it inherited them */
};

struct snapshot_request {
    const char *label;
    bool demanded; /* by the program: recorded even if it shows nothing of weight */
    enum lineage lineage;
    uint64_t last_serial; /* of a block that is about to be freed, or 0 */
};

struct snapshot_outcome {
    int error; /* 0 or a negative errno value */
    uint64_t read_bytes, rss_bytes, live_bytes;
    uint64_t effort_bytes; /* what could have been read in one piece in about the same time */
};

struct snapshot_outcome snapshot_take(const struct snapshot_request *request);

/* Looks at one block that is about to be freed. Returns the bytes read. */
uint64_t snapshot_last_look(block_id id, const struct block *block, enum lineage lineage);

#endif
