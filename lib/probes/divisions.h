/* The client for div and idiv. */
#ifndef REDSPY_PROBES_DIVISIONS_H
#define REDSPY_PROBES_DIVISIONS_H

#include "probes/client.h"

extern HIDDEN const struct client divisions_client;

/* Writes a record for each site that has run. In a session. */
void divisions_write(void);

#endif
