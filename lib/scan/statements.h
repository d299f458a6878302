/*
 * When to have a Python process examined. Data has its name only once the statement that made it
 * has ended, and has lost it by the time that it is freed. So the moments are those at which a line
 * of the user's allocates for the first time, and the end of the script. They go by sizes alone.
 */
#ifndef REDSPY_SCAN_STATEMENTS_H
#define REDSPY_SCAN_STATEMENTS_H

#include "measure/sites.h"
#include "scan/pacing.h"

/* From the hooks, for blocks that have a record. Each says whether this is such a moment. */
bool statements_after_allocation(const struct block *block, const struct pace *pace,
                                 uint64_t live_bytes, uint64_t now_ns);
bool statements_before_release(const struct block *block);

/*
 * Whether a fall is such a moment after all. Where threads run the user's code, one's statement may
 * end long after another's has been examined, and have no next line.
 */
bool statements_have_missed(const struct pace *pace, uint64_t rss_bytes);

/* Whether a block that is freed is a trifle of a package that is being imported. */
bool statements_is_of_import(const struct block *freed);

/* Whether a snapshot that is taken for another reason is to be examined, if its pacing allows. */
bool statements_allow_examination(const struct block *freed, uint64_t rss_bytes);

/*
 * Whether a large block is the first of its site to go, and goes before it can have got a name. It
 * is then read whatever the budget, since it may have been copied into a frame; but one that a
 * package made is passed over, which takes a session to tell.
 */
bool statements_is_passing(const struct block *freed, uint32_t turn, const struct pace *pace);
bool statements_pass_over(const struct block *passing, const struct pace *pace);

/*
 * Whether guessing at a site is of no use: it has the interpreter's arenas, or a package other than
 * numpy made it, so that it matters only if the command finds a name for it. In a session.
 */
bool statements_leave_to_command(const struct site *site);
bool statements_leave_block_to_command(const struct block *block); /* outside one too */

void statements_restart_in_child(void);

#endif
