#include "state/gate.h"

#include <stdatomic.h>

#include "base/system.h"

/* The low bits count those inside, the high bits those who keep it closed. */
enum { ONE_CLOSER = 1 << 20, INSIDE = ONE_CLOSER - 1 };

bool gate_enter(struct gate *gate, uint64_t patience_ns)
{
    uint64_t since = 0;
    for (;;) {
        uint32_t seen = gate->state;
        if (seen < ONE_CLOSER) {
            if (atomic_compare_exchange_weak(&gate->state, &seen, seen + 1))
                return true;
            continue;
        }
        uint64_t now = system_now_ns();
        since = since ? since : now;
        if (now - since >= patience_ns)
            return false;
        system_wait(&gate->state, seen,
                    patience_ns == GATE_FOREVER ? 0 : since + patience_ns - now);
    }
}

void gate_leave(struct gate *gate)
{
    if (atomic_fetch_sub(&gate->state, 1) >= ONE_CLOSER)
        system_wake(&gate->state, INT32_MAX);
}

void gate_close(struct gate *gate)
{
    atomic_fetch_add(&gate->state, ONE_CLOSER);
    for (uint32_t seen = gate->state; seen & INSIDE; seen = gate->state)
        system_wait(&gate->state, seen, 0);
}

void gate_open(struct gate *gate)
{
    atomic_fetch_sub(&gate->state, ONE_CLOSER);
    system_wake(&gate->state, INT32_MAX);
}
