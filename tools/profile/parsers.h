/* The record types that this version knows. */
#ifndef REDSPY_PROFILE_PARSERS_H
#define REDSPY_PROFILE_PARSERS_H

#include "profile/record.h"

/* Adds a record to record.process. One of an unknown type is skipped. */
void parsers_apply(const char *type, struct record record);

#endif
