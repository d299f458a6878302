/* The ranks of a parallel job.
 *
 * Each rank is a run of its own. As it ends it signs a roll, a file in the output folder, which
 * tells the last rank that it is the last, and later readers which runs belong together. */
#ifndef REDSPY_PROFILE_JOB_H
#define REDSPY_PROFILE_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include "base/table.h"

/* Folders and rolls are named by the job's ID after these. */
#define JOB_FOLDER_PREFIX "redspy.job."
#define JOB_ROLL_PREFIX ".redspy.job."

struct job {
    char id[13];
    uint32_t rank, ranks;
};

/* False unless a launcher that names its jobs started this process, as one of several ranks. */
bool job_find(struct job *job);

enum job_turn {
    JOB_ALONE, /* the roll cannot be kept, so each rank has to speak for itself */
    JOB_FIRST,
    JOB_BETWEEN,
    JOB_LAST,
};

/* Signs for this rank's run. The last rank gets the IDs of all runs, as keys of `runs`. */
enum job_turn job_sign(struct pool *pool, const struct job *job, const char *folder,
                       const char *run, struct table *runs);

/* Waits a moment for the other ranks to sign, and returns whether they have. */
bool job_await(struct pool *pool, const struct job *job, const char *folder);

/* Adds the runs on a roll to `runs`, if `run` is one of them. */
void job_add_fellows(struct pool *pool, const char *roll_name, const char *run, struct table *runs);

#endif
