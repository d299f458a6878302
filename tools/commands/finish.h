/* What happens when a run has ended. */
#ifndef REDSPY_COMMANDS_FINISH_H
#define REDSPY_COMMANDS_FINISH_H

#include "commands/child.h"
#include "commands/command.h"

struct ended_run {
    const char *id, *folder;   /* without an ID, the run is all of the folder */
    struct child_end child;    /* zeroed unless we ran it */
    const char *cctlib_prefix; /* or NULL */
    bool quiet, debuginfod;
    bool is_alone; /* no rank of a job, whatever the environment says */
};

const char *finish_new_run_id(struct pool *pool);

/* Stores symbols in the run's profiles, writes its CCTLib files and prints its summary on stderr.
 * Of the ranks of a job only the last prints, for all. One bad profile does not keep the others
 * from it. */
enum status finish_run(const struct ended_run *run);

#endif
