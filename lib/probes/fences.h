/* The client for mfence and the locked no-op. */
#ifndef REDSPY_PROBES_FENCES_H
#define REDSPY_PROBES_FENCES_H

#include "probes/client.h"

extern HIDDEN const struct client fences_client;

#endif
