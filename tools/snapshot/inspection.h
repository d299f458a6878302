/* One snapshot of a subject, as the lines of a profile. */
#ifndef REDSPY_SNAPSHOT_INSPECTION_H
#define REDSPY_SNAPSHOT_INSPECTION_H
#include "snapshot/subject.h"

struct inspection_request {
    const char *label;
    double tolerance;
    bool deep;
};

/* Exits if that cannot be done. */
const char *inspection_run(struct subject *subject, struct inspection_request request);

#endif
