/*
 * Lets asynchronous cancellation unwind a thread that it finds in a trampoline. All are called
 * outside a session, and leave errno alone.
 */
#ifndef REDSPY_PROBES_CANCELLATION_H
#define REDSPY_PROBES_CANCELLATION_H

#include <pthread.h>

/* Before a thread turns asynchronous cancellation on. */
void cancellation_note_asynchronous(void);

/* Before the host installs a seccomp filter, which may forbid new threads. */
void cancellation_note_filter(void);

/* Before the host cancels a thread. It may start one of its own, once. */
void cancellation_prepare(pthread_t target);

#endif
