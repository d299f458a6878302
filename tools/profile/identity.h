/* Which profiles are of one process: copies of a file, and the images that exec gave it. */
#ifndef REDSPY_PROFILE_IDENTITY_H
#define REDSPY_PROFILE_IDENTITY_H

#include "base/phrase.h"
#include "profile/model.h"

/* Once all profiles are read: sets copies aside, saying so, puts the rest in order, and counts the
 * processes. */
void identity_settle(struct model *model);

/* Notes in `seen` the process that an image belongs to. False if it was there already. */
bool identity_note(struct pool *pool, struct table *seen, const struct process *image);

/* "solver -n 4 (rank 3)", or else "solver -n 4 (pid 1234)". */
struct phrase identity_in_full(const struct process *process);
/* "rank 3", or else "process 1234". */
struct phrase identity_in_short(const struct process *process);

#endif
