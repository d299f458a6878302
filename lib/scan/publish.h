/*
 * This process as a whole source, tables and all. The command finds the same tables from outside:
 * the library's entry address is theirs. In a session, one thread at a time.
 */
#ifndef REDSPY_SCAN_PUBLISH_H
#define REDSPY_SCAN_PUBLISH_H

#include "measure/source.h"

extern HIDDEN struct tables published_tables;

/* At start-up, and in a forked child. */
void publish_start(bool forked);

/* Outside a session too: from now on, it may share pages with a child. */
void publish_note_fork(void);
void publish_note_reading(uint64_t time_ns, uint64_t rss_bytes);

/* Lists the static data of the modules that are loaded now, reading the symbols that are needed. */
void publish_statics(uint64_t rss_bytes);

/* To be closed by self_close. */
void publish_open(struct source *source);

#endif
