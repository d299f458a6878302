/* Translates between the host's signal masks and the kernel's. Lock-free. */
#include "probes/masks.h"

#include <string.h>
#include <sys/single_threaded.h>

#include "base/system.h"
#include "state/session.h"
#include "state/settings.h"

#define TRAP SIGNAL_BIT(SIGTRAP)
#define STAND_IN SIGNAL_BIT(SIGSTKFLT)
#define PAIR (TRAP | STAND_IN)

static bool started;
static _Atomic bool passed_trap; /* a mask that names it went to the kernel as it was */

/* The one of the pair, if any, that the host does not mean when the stand-in is blocked. */
static __thread signal_mask unmeant;

static signal_mask bits_of(const sigset_t *set)
{
    signal_mask bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

static void replace_pair(sigset_t *set, signal_mask pair)
{
    signal_mask bits = (bits_of(set) & ~PAIR) | pair;
    memcpy(set, &bits, sizeof bits);
}

static signal_mask host_pair(signal_mask kernel, signal_mask excepted)
{
    return (kernel & TRAP) | (kernel & STAND_IN ? PAIR & ~excepted : 0);
}

static signal_mask kernel_mask(void)
{
    signal_mask mask = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask;
}

static bool is_active(void)
{
    return started || settings.probes;
}

bool masks_are_out_of_reach(void)
{
    return !__libc_single_threaded && (passed_trap || (kernel_mask() & TRAP));
}

static void note_passed(const sigset_t *set)
{
    if (set && !passed_trap && (bits_of(set) & TRAP))
        passed_trap = true;
}

void masks_start(void)
{
    started = true;
    masks_repair();
}

void masks_repair(void)
{
    signal_mask mask = session_is_stopped() ? 0 : kernel_mask();
    if (!(mask & TRAP))
        return;
    if (!(mask & STAND_IN))
        unmeant = STAND_IN;
    system_restore_signals((mask & ~TRAP) | STAND_IN);
}

bool masks_block_trap(const sigset_t *set)
{
    return host_pair(bits_of(set), unmeant) & TRAP;
}

void masks_translate(sigset_t *set)
{
    if (!is_active())
        note_passed(set);
    else if (bits_of(set) & TRAP)
        replace_pair(set, STAND_IN);
}

/* Rewrites the set for the kernel, and notes what the stand-in will mean. */
static void translate_change(int how, sigset_t *set)
{
    signal_mask named = bits_of(set) & PAIR, blocked = named;
    if (how != SIG_SETMASK && !named)
        return;
    if (how == SIG_UNBLOCK)
        blocked = named == PAIR ? 0 : host_pair(kernel_mask(), unmeant) & ~named;
    else if (how == SIG_BLOCK && named != PAIR)
        blocked |= host_pair(kernel_mask(), unmeant);
    if (blocked)
        unmeant = PAIR & ~blocked;
    if (how == SIG_UNBLOCK)
        replace_pair(set, (named & TRAP) | (blocked ? 0 : STAND_IN));
    else
        replace_pair(set, blocked ? STAND_IN : 0);
}

int masks_change(mask_changer *change, int how, const sigset_t *set, sigset_t *previous)
{
    if (!is_active()) {
        note_passed(set);
        return change(how, set, previous);
    }
    signal_mask was_unmeant = unmeant;
    sigset_t translated;
    if (set && (how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK)) {
        translated = *set;
        translate_change(how, &translated);
        set = &translated;
    }
    int result = change(how, set, previous);
    if (!result && previous)
        replace_pair(previous, host_pair(bits_of(previous), was_unmeant));
    return result;
}
