/* A surveyed group as a "contents" record: redspy-scan(7). In a session. */
#ifndef REDSPY_SCAN_GROUP_RECORD_H
#define REDSPY_SCAN_GROUP_RECORD_H

#include "scan/survey.h"

/* Adds its members to a record that has been begun. */
void group_record_describe(struct record *record, const struct group *group, bool at_free);

/* Roughly the bytes for which it might give a finding, alone or with other processes' blocks. */
uint64_t group_record_weight(const struct group *group);

#endif
