/*
 * Interrupts each thread whenever it has used some CPU time, unseen by the host.
 *
 * The signal is the one that glibc keeps for setuid. A program cannot block, catch or wait for it
 * through libc, so it is never pending when a call would notice; and glibc's own handler ignores
 * what a timer sends. The kernel raises it on the way back to user mode, so no call gets EINTR.
 * It is handled on an alternate stack, which the host is not shown.
 */
#ifndef REDSPY_STATE_TICKS_H
#define REDSPY_STATE_TICKS_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <threads.h>
#include <ucontext.h>

enum { TICKS_SIGNAL = __SIGRTMIN + 1, TICKS_INTERVAL_NS = 16000000 };

/* Gets the ticks (SI_TIMER), and what a descriptor sends. All signals are blocked.
 * It is called with NULLs, outside any handler, when no more signals may be sent. */
typedef void ticks_handler(const siginfo_t *info, const ucontext_t *context);

/* In a session. For this thread, and those that the host starts from now on. */
bool ticks_start(ticks_handler *handler);
bool ticks_restart_in_child(void);

/* For good, in every thread. */
void ticks_stop(void);

/* Whether the process has never started a thread. */
bool ticks_is_alone(void);

/* Whether glibc has taken the signal back, as it does when it starts the first thread itself. */
bool ticks_were_displaced(void);

/* In place of the host's calls. Without ticks they only forward. */
int ticks_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument);
int ticks_create_c11_thread(thrd_t *thread, thrd_start_t routine, void *argument);
int ticks_change_stack(const stack_t *stack, stack_t *previous);

/* Any call through syscall(2), with its first two arguments. */
void ticks_before_system_call(long number, long first, long second);

/* Keeps ticks out of the start of a wrapped handler with SA_ONSTACK, or hides that. */
void ticks_adjust_action(struct sigaction *action, bool is_for_kernel);

#endif
