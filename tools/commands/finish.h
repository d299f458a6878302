/* What happens when a run has ended. */
#ifndef REDSPY_COMMANDS_FINISH_H
#define REDSPY_COMMANDS_FINISH_H

#include "commands/command.h"

struct ended_run {
    const char *id, *folder;
    const char *cctlib_prefix; /* or NULL */
    bool quiet, debuginfod;
};

/* Stores symbols in the run's profiles, writes its CCTLib files and prints its summary on stderr.
 * Of the ranks of a job only the last prints, for all. One bad profile does not keep the others
 * from it. */
enum status finish_run(const struct ended_run *run);

#endif
