/* The overhead ledger as a record. */
#ifndef REDSPY_PROFILE_OVERHEAD_H
#define REDSPY_PROFILE_OVERHEAD_H

#include "profile/record.h"

/* Measures, and adds the members of a "ledger" record. In a session, one caller at a time. */
void overhead_describe(struct record *record);

#endif
