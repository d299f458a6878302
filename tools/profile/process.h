/* The records that describe a process: its header, modules, call paths, notices and end. */
#ifndef REDSPY_PROFILE_PROCESS_H
#define REDSPY_PROFILE_PROCESS_H

#include "profile/record.h"

enum { PROCESS_FORMAT_VERSION = 2, PROCESS_MAX_DEPTH = 4096 };

void process_parse_header(struct record record);
void process_parse_module(struct record record);
void process_parse_context(struct record record);
void process_parse_notice(struct record record);
void process_parse_end(struct record record);
void process_parse_resume(struct record record);

/* After the last record. */
void process_settle(struct record record);

#endif
