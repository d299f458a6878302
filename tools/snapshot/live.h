/* A running process as a subject. */
#ifndef REDSPY_SNAPSHOT_LIVE_H
#define REDSPY_SNAPSHOT_LIVE_H

#include "snapshot/subject.h"

/* Exits, naming the cause and the remedy, if it cannot be read. */
void live_open(struct subject *subject, pid_t pid);

/* Whether it is still the image that was opened, so that all that was read of it counts. */
bool live_is_there(struct subject *subject);

#endif
