/* How a finding fared over the run, in words. */
#ifndef REDSPY_FINDINGS_COURSE_H
#define REDSPY_FINDINGS_COURSE_H

#include "findings/history.h"

/* "in 2 of 3 snapshots; still being written". Empty if there is nothing to say. */
struct phrase course_in_words(const struct history *history);

#endif
