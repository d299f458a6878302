/* Looks at live memory and records what it holds. In a session, one thread at a time. */
#ifndef REDSPY_SCAN_LOOK_H
#define REDSPY_SCAN_LOOK_H

#include "scan/pacing.h"

/* Less than this is no reason for a process that was not asked for a profile to leave one. */
enum { LOOK_WEIGHTY_BYTES = 1 << 20 };

struct look_request {
    const char *label;
    enum scope scope;
    uint8_t number;            /* its low bits */
    bool demanded;             /* by the program: recorded even if it shows nothing of weight */
    bool watches;              /* large blocks are to be watched for being idle from now on */
    const struct block *freed; /* that is about to go, or NULL */
    enum occasion occasion;
};

struct look_outcome {
    int error; /* 0 or a negative errno value */
    uint64_t live_bytes;
    /* What could have been read in one piece in about the time that listing took, and reading. */
    uint64_t listing_bytes, reading_bytes;
    uint64_t examined_bytes; /* RSS, if the command has examined the process; else 0 */
};

struct look_outcome look_at_all(const struct look_request *request, const struct pace *pace);

/*
 * At one block that is about to be freed. One that was read `just_now` is passed over, unless it is
 * seen to have changed. Returns the bytes read.
 */
uint64_t look_at_block(block_id id, const struct block *block, bool just_now);

/* Concludes the watch of scan/idle.h. */
void look_for_idle(const struct block *block, bool resizing);

#endif
