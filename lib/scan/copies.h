/* Finds equal blocks among those that a snapshot surveyed. In a session. */
#ifndef REDSPY_SCAN_COPIES_H
#define REDSPY_SCAN_COPIES_H

#include "scan/survey.h"

/*
 * Fills in each group's `copies` and `original`: of equal blocks, the oldest is the original. False
 * if memory ran out.
 */
bool copies_find(struct group *groups, size_t group_count);

#endif
