/* The client for mfence and the locked no-op. */
#ifndef REDSPY_PROBES_FENCES_H
#define REDSPY_PROBES_FENCES_H

#include "probes/client.h"

extern HIDDEN const struct client fences_client;

/* Judges each site that has run, and writes its record. In a session. */
void fences_write(void);

#endif
