/*
 * Keeps SIGTRAP unblocked, since a trap would then end the process, while the host sees the signal
 * mask that it asked for.
 *
 * Threads inherit masks, and sigreturn, siglongjmp and swapcontext restore them, all unseen. So the
 * kernel keeps the host's wish: SIGSTKFLT, which Linux never raises on x86, is blocked in its
 * place.
 */
#ifndef REDSPY_PROBES_MASKS_H
#define REDSPY_PROBES_MASKS_H

#include <signal.h>
#include <stdbool.h>

/* From here on traps may strike. Until then, and without --probe, masks are left alone. */
void masks_start(void);

/* Before masks_start: whether a thread that began before redspy may have SIGTRAP blocked. */
bool masks_are_out_of_reach(void);

typedef int mask_changer(int how, const sigset_t *set, sigset_t *previous);

/* sigprocmask or pthread_sigmask as the host should see it. `change` is the real one. */
int masks_change(mask_changer *change, int how, const sigset_t *set, sigset_t *previous);

/* The same for a whole mask that a new thread, or one that returns from a handler, will get. */
void masks_translate(sigset_t *set);

/* Unblocks SIGTRAP in this thread, where something has blocked it unseen. Outside a session. */
void masks_repair(void);

/* Whether the host takes SIGTRAP to be blocked when the kernel's mask is this. */
bool masks_block_trap(const sigset_t *set);

#endif
