/*
 * The profile of this process image: redspy-profile(5). The file is created with its first record.
 * Call these in a session.
 */
#ifndef REDSPY_PROFILE_PROFILE_H
#define REDSPY_PROFILE_PROFILE_H

#include "base/compiler.h"
#include "profile/record.h"

/* A process that holds this much leaves a profile, finding or not. */
enum { PROFILE_LARGE_PROCESS_BYTES = 16 << 20 };

enum ending { ENDING_EXIT, ENDING_EXEC, ENDING_SIGNAL };

/* Remembers the command line for the header, before the host can overwrite it. */
void profile_start(int argument_count, char *const *arguments);

/* Lets go of the parent's file. */
void profile_restart_in_child(void);

/*
 * Differs between a process and each child that it forks, and is never 0. Whoever writes something
 * once per profile notes the edition that it went into.
 */
uint32_t profile_edition(void);

/* Creates the file now, if there is none yet. */
void profile_create(void);
bool profile_exists(void);

/* Before the process loses the right to open it, or the path to it. */
void profile_keep_open(void);

/* False once a write has failed: work whose only result is a record can be skipped. Lock-free. */
bool profile_is_writable(void);

/* Counts what outdates a summary: API calls and last snapshots. */
void profile_note_news(void);
uint64_t profile_count_news(void);

/* Only a general one casts doubt on the scan. */
enum notice_topic { NOTICE_GENERAL, NOTICE_PROBES, NOTICE_PACING, NOTICE_TYPES };

/* Tells the report's reader of something that redspy could not do or see. Creates the file. */
PRINTF_LIKE(2) void profile_notice(enum notice_topic topic, const char *format, ...);

/*
 * These write nothing where there is no file, unless there is an `obstacle`: why the program that
 * an exec leads to cannot record. profile_resume takes back an end.
 */
void profile_end(enum ending ending, int signal_number, const char *obstacle);
void profile_resume(void);

#endif
