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

struct job_signing {
    enum job_turn turn;
    const char *roll_name, *run;
    size_t place;      /* on the roll */
    struct table runs; /* for the last rank: the IDs of all runs are its keys */
    int roll;          /* which the last rank keeps locked, until job_dismiss */
};

struct job_signing job_sign(struct pool *pool, const struct job *job, const char *folder,
                            const char *run);

/* For the last rank: lets the others go. */
void job_dismiss(const struct job_signing *signing);

/* For the others: waits a moment for the last rank and, if it comes, until it dismisses them.
 * Returns whether it came. */
bool job_await(const struct job *job, const struct job_signing *signing);

/* Adds the runs on a roll to `runs`, if `run` is one of them. */
void job_add_fellows(struct pool *pool, const char *roll_name, const char *run, struct table *runs);

#endif
