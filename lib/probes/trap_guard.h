/*
 * A breakpoint kills a thread that has SIGTRAP blocked, and needs our handler. Where the host is
 * about to undo either in a way that cannot be translated, the patches that may trap are taken out
 * first. All are called outside a session, leave errno alone, and do nothing without probes.
 */
#ifndef REDSPY_PROBES_TRAP_GUARD_H
#define REDSPY_PROBES_TRAP_GUARD_H

#include <signal.h>
#include <ucontext.h>

/* Any call through syscall(2), with its first two arguments. */
void trap_guard_before_system_call(long number, long first, long second);

/* setcontext or swapcontext. */
void trap_guard_before_switch(const ucontext_t *next);

/* timer_create. `event` may be NULL. */
void trap_guard_before_timer(const struct sigevent *event);

#endif
