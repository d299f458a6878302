/*
 * A mutex, free when zeroed. Take one inside a session (state/session.h): no signal handler
 * runs there and no fork happens, so no lock needs handling for either.
 *
 * Lock order follows the layers: code may call down while it holds a lock, and never calls up.
 */
#ifndef REDSPY_BASE_LOCK_H
#define REDSPY_BASE_LOCK_H

#include <stdatomic.h>

#include "base/system.h"

enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };

struct lock {
    _Atomic uint32_t state;
};

static inline bool lock_try(struct lock *lock)
{
    uint32_t expected = LOCK_FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD);
}

static inline void lock_acquire(struct lock *lock)
{
    if (lock_try(lock))
        return;
    while (atomic_exchange(&lock->state, LOCK_CONTENDED) != LOCK_FREE)
        system_wait(&lock->state, LOCK_CONTENDED, 0);
}

static inline void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, LOCK_FREE) == LOCK_CONTENDED)
        system_wake(&lock->state, 1);
}

#endif
