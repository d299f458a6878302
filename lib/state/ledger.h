/* Where the time of a run went. Lock-free; heap.h keeps the accounts of memory. */
#ifndef REDSPY_STATE_LEDGER_H
#define REDSPY_STATE_LEDGER_H

#include <stdint.h>

enum ledger_account {
    LEDGER_APPLICATION, /* the elapsed time in which no thread worked for another account */
    LEDGER_SETUP,
    LEDGER_INSTRUMENTATION, /* unwinding, recording blocks, patching */
    LEDGER_CHANNEL,         /* writing records */
    LEDGER_DETECTION,       /* analysing and scanning values */
    LEDGER_ACCOUNTS,
};

/* Starts the image's clock from zero. */
void ledger_start(void);

/* Charges this thread's time to `account` from now on. Returns the account to switch back to. */
enum ledger_account ledger_switch(enum ledger_account account);

/* The same around a hook that makes a record. The clock costs as much as the rest of one, so only a
 * thread's first 4,096 are timed. */
enum ledger_account ledger_begin_hook(void);
void ledger_end_hook(enum ledger_account previous);

/* Adds this thread's count of hooks that were too short to time to the total. */
void ledger_collect_hooks(void);

uint64_t ledger_started_ns(void); /* by system_now_ns */
uint64_t ledger_elapsed_ns(void);
uint64_t ledger_roughly_elapsed_ns(void);
uint64_t ledger_spent_ns(enum ledger_account account); /* ours are summed over threads */
uint64_t ledger_untimed_hooks(void);

#endif
