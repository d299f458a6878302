/* The helper thread that REDSPY_EVERY asks for. */
#ifndef REDSPY_SCAN_TICKER_H
#define REDSPY_SCAN_TICKER_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Calls `tick` every `period_ns` from a thread with the host's signals blocked, which ends once it
 * is the last. Each forked child gets one too. Once, outside a session.
 */
void ticker_start(uint64_t period_ns, void (*tick)(void));

/* Ends the thread and waits for that. False if there is none. Outside a session. */
bool ticker_stop(void);

/*
 * The caller's capabilities have changed, which concerns no other thread. The helper must have the
 * same: glibc aborts if setuid or its kin succeed in one thread and fail in another.
 */
void ticker_renew(void);

#endif
