/* One snapshot of a subject, as the lines of a profile. */
#ifndef REDSPY_SNAPSHOT_SURVEY_H
#define REDSPY_SNAPSHOT_SURVEY_H
#include "snapshot/subject.h"

struct survey_request {
    const char *label;
    double tolerance;
    bool deep;
};

/* Exits if that cannot be done. */
const char *survey_take(struct subject *subject, struct survey_request request);

#endif
