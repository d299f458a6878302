/*
 * Hardware watchpoints, for pairs that lie further apart than a burst is long. They raise the
 * signal of state/ticks.h. Only a process without threads gets any: they would not see another's
 * accesses, and it could notice one being opened. In a session, one caller at a time.
 */
#ifndef REDSPY_WORK_WATCH_H
#define REDSPY_WORK_WATCH_H

#include <signal.h>

#include "work/judges.h"

/* Also in a forked child, which inherits none. */
void watch_start(void);

void watch_close(void);
bool watch_was_refused(void);

/* After each burst: gives up on an old question, and takes the new one if there is room. */
void watch_offer(enum work_kind kind, const struct question *question);

void watch_on_signal(const siginfo_t *info, const ucontext_t *context);

#endif
