/* The profile's first record: which process this is, and how it is being watched. */
#ifndef REDSPY_PROFILE_HEADER_H
#define REDSPY_PROFILE_HEADER_H

#include "profile/record.h"

void header_remember_command(int argument_count, char *const *arguments);

/* Processes are listed in this order, so it is read as each starts, not worked out later. */
void header_note_start(void);
uint64_t header_start_ns(void); /* since the epoch */

const char *header_program_name(void);

/* This machine's name, fit for a file name. */
const char *header_host_name(void);

void header_begin(struct record *record);

#endif
