/* redspy_snapshot: a snapshot that the program asks for. */
#ifndef REDSPY_SCAN_DEMAND_H
#define REDSPY_SCAN_DEMAND_H

#include "context/context.h"

/* Outside a session. */
int demand_snapshot(const struct machine_frame *caller, const char *label);

#endif
