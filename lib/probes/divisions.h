/* The client for div and idiv. */
#ifndef REDSPY_PROBES_DIVISIONS_H
#define REDSPY_PROBES_DIVISIONS_H

#include "probes/client.h"

extern HIDDEN const struct client divisions_client;

/* Writes the final record of each site that has run. In a session. */
void divisions_write(void);

/* Lets interim records be written again: after the final ones, or in a forked child. */
void divisions_resume(void);

#endif
