#include "state/ledger.h"

#include <stdatomic.h>

#include "base/system.h"
#include "state/thread.h"

enum { TIMED_HOOKS = 4096, COLLECTED_HOOKS = 1024 };

static uint64_t started_ns;
static _Atomic uint64_t spent_ns[LEDGER_ACCOUNTS], untimed_hooks;

/* The time in which at least one thread was working for us. */
static _Atomic int32_t busy_threads;
static _Atomic uint64_t busy_ns, busy_since_ns;

static void note_busy(bool is_busy, uint64_t now)
{
    uint64_t since = busy_since_ns;
    if (is_busy && atomic_fetch_add(&busy_threads, 1) == 0)
        atomic_store_explicit(&busy_since_ns, now, memory_order_relaxed);
    if (!is_busy && atomic_fetch_sub(&busy_threads, 1) == 1 && now > since)
        atomic_fetch_add_explicit(&busy_ns, now - since, memory_order_relaxed);
}

void ledger_start(void)
{
    busy_threads = this_thread.account != LEDGER_APPLICATION;
    busy_ns = 0;
    for (int account = 0; account < LEDGER_ACCOUNTS; account++)
        spent_ns[account] = 0;
    untimed_hooks = this_thread.untimed_hooks = 0;
    started_ns = this_thread.account_since_ns = system_now_ns();
    busy_since_ns = started_ns;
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
    if ((previous == LEDGER_APPLICATION) != (account == LEDGER_APPLICATION))
        note_busy(previous == LEDGER_APPLICATION, now);
    return previous;
}

enum ledger_account ledger_begin_hook(void)
{
    if (this_thread.timed_hooks == TIMED_HOOKS) {
        if (++this_thread.untimed_hooks >= COLLECTED_HOOKS)
            ledger_collect_hooks();
        return this_thread.account;
    }
    this_thread.timed_hooks++;
    ledger_collect_hooks();
    return ledger_switch(LEDGER_INSTRUMENTATION);
}

void ledger_end_hook(enum ledger_account previous)
{
    if (previous != this_thread.account)
        ledger_switch(previous);
}

void ledger_collect_hooks(void)
{
    atomic_fetch_add_explicit(&untimed_hooks, this_thread.untimed_hooks, memory_order_relaxed);
    this_thread.untimed_hooks = 0;
}

uint64_t ledger_started_ns(void)
{
    return started_ns;
}

uint64_t ledger_elapsed_ns(void)
{
    return system_now_ns() - started_ns;
}

uint64_t ledger_roughly_elapsed_ns(void)
{
    uint64_t now = system_roughly_now_ns();
    return now > started_ns ? now - started_ns : 0;
}

uint64_t ledger_spent_ns(enum ledger_account account)
{
    if (account != LEDGER_APPLICATION)
        return spent_ns[account];
    uint64_t idle_until = busy_threads > 0 ? atomic_load(&busy_since_ns) : system_now_ns();
    uint64_t elapsed = idle_until - started_ns, busy = busy_ns;
    return elapsed > busy ? elapsed - busy : 0;
}

uint64_t ledger_untimed_hooks(void)
{
    return untimed_hooks;
}
