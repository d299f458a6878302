#include "state/ledger.h"

#include <stdatomic.h>

#include "base/system.h"
#include "state/thread.h"

static uint64_t started_ns;
static _Atomic uint64_t spent_ns[LEDGER_ACCOUNTS], untimed_hooks;

void ledger_start(void)
{
    for (int account = 0; account < LEDGER_ACCOUNTS; account++)
        spent_ns[account] = 0;
    untimed_hooks = this_thread.untimed_hooks = 0;
    started_ns = this_thread.account_since_ns = system_now_ns();
}

enum ledger_account ledger_switch(enum ledger_account account)
{
    /* Read before the clock: a signal handler that switches in between moves it past `now`. */
    uint64_t since = this_thread.account_since_ns;
    atomic_signal_fence(memory_order_seq_cst);
    uint64_t now = system_now_ns();
    enum ledger_account previous = this_thread.account;
    this_thread.account_since_ns = now;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.account = (uint8_t)account;
    if (previous != LEDGER_APPLICATION)
        atomic_fetch_add_explicit(&spent_ns[previous], now - since, memory_order_relaxed);
    return previous;
}

void ledger_collect_hooks(void)
{
    atomic_fetch_add_explicit(&untimed_hooks, this_thread.untimed_hooks, memory_order_relaxed);
    this_thread.untimed_hooks = 0;
}

uint64_t ledger_elapsed_ns(void)
{
    return system_now_ns() - started_ns;
}

uint64_t ledger_spent_ns(enum ledger_account account)
{
    return spent_ns[account];
}

uint64_t ledger_untimed_hooks(void)
{
    return untimed_hooks;
}
