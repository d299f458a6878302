/* The helper thread that REDSPY_EVERY asks for. */
#ifndef REDSPY_SCAN_TICKER_H
#define REDSPY_SCAN_TICKER_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Calls `tick` every `period_ns` from a thread with the host's signals blocked, which ends once it
 * is the last. Outside a session. Returns 0 or an errno value.
 */
int ticker_start(uint64_t period_ns, void (*tick)(void));

/* Ends the thread and waits for that. False if there is none. Outside a session. */
bool ticker_stop(void);

#endif
