/* The records that the command adds to a profile, so that it reads without the binaries. */
#ifndef REDSPY_PROFILE_STORED_H
#define REDSPY_PROFILE_STORED_H

#include "profile/record.h"

void stored_parse_location(struct record record);
void stored_parse_variable(struct record record);
void stored_parse_gap(struct record record);
void stored_parse_death(struct record record);

/* Notes that the profile names a location or variable. Once it is read, stored_settle leaves in
 * process->missing_symbols those for which no record came. */
void stored_expect(struct record record, struct missing_symbol symbol);
void stored_settle(struct record record);

/* Writes records for those of a process's missing symbols that have been resolved since. */
void stored_write(FILE *out, const struct process *process);

/* Appends them to its profile, to which the process may still be appending too. On failure it
 * says why, and the profile is still readable. */
bool stored_append(const struct process *process);

/* Appends whole lines to a profile, in one write. On failure errno says why. */
bool stored_append_lines(const char *file_name, const char *lines);

/* The member "element", which may be NULL, and one of an element's members. */
const struct declared_type *stored_parse_element(struct record record);
struct declared_member stored_parse_member(struct record item, uint64_t type_size);
json_t *stored_pack_element(const struct declared_type *type);
json_t *stored_pack_member(const struct declared_member *member);

#endif
