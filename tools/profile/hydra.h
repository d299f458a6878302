/* MPICH's launcher, Hydra, names its job in no variable. */
#ifndef REDSPY_PROFILE_HYDRA_H
#define REDSPY_PROFILE_HYDRA_H

#include "base/pool.h"

/* The address at which the job's launcher listens, which is the same on all hosts. NULL unless a
 * proxy of Hydra's is among this process's ancestors. */
const char *hydra_job_name(struct pool *pool);

#endif
