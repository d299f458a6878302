/*
 * The one way into the part of the library that locks, allocates or writes. Work in a session:
 *
 *   - runs on a 256 KiB stack of ours, so the host's may be tiny;
 *   - has signals blocked, so no handler re-enters us or jumps out with a lock held;
 *   - has the default floating-point environment and the C locale, and may change errno;
 *   - never overlaps a fork, so a child finds every lock free and every structure whole.
 *
 * In return it must not wait for anything that the host may hold: no loader lock (dlopen, dlsym,
 * dl_iterate_phdr), no stdio stream, no host malloc. Entering costs three system calls.
 */
#ifndef REDSPY_STATE_SESSION_H
#define REDSPY_STATE_SESSION_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/compiler.h"
#include "state/ledger.h"

typedef void session_work(void *argument);

/*
 * Runs `work`, charging its time to `account`. False, with nothing run, where no session is
 * possible, if no stack can be had, or after waiting 2 s for a fork in another thread: a hook
 * or a signal handler may be running with a libc lock held that the fork needs.
 */
bool session_run(enum ledger_account account, session_work *work, void *argument);

/* The same for hooks: detection gives up after 100 ms behind a fork that waits for other work. */
bool session_try(enum ledger_account account, session_work *work, void *argument);

/* The same for a handler that may have interrupted malloc: it does not wait for a fork at all. */
bool session_run_at_once(enum ledger_account account, session_work *work, void *argument);

/* Not inside another, in a fork, before start-up, or in a child of vfork or of a raw clone. */
bool session_is_possible(void);

/* Whether the caller is the process that this library's state describes, not a vfork child. */
bool session_owns_process(void);

void session_start(void);

/* No session begins from now on, in this process or in one that it forks. */
void session_stop(void);

/* The same, once those that are running have ended. */
void session_stop_and_wait(void);

/* Once true, hooks only forward: they make no system call and read no clock. */
ALWAYS_INLINE bool session_is_stopped(void)
{
    extern HIDDEN _Atomic bool session_stopped;
    return atomic_load_explicit(&session_stopped, memory_order_relaxed);
}

void session_before_fork(void);
void session_after_fork(bool in_child);

#endif
