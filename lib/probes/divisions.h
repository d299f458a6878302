/* The client for div and idiv. */
#ifndef REDSPY_PROBES_DIVISIONS_H
#define REDSPY_PROBES_DIVISIONS_H

#include "probes/client.h"

extern HIDDEN const struct client divisions_client;

#endif
