/* The sites, as a "work" record holds them. */
#ifndef REDSPY_WORK_DESCRIBE_H
#define REDSPY_WORK_DESCRIBE_H

#include "profile/profile.h"

/* Adds those that wasted a fair share of so many ticks. In a session, while no burst runs. */
void describe_sites(struct record *record, uint64_t ticks);

#endif
