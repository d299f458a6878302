/* What the library keeps for each thread. It comes out of the thread's stack: keep it small. */
#ifndef REDSPY_STATE_THREAD_H
#define REDSPY_STATE_THREAD_H

#include <stdbool.h>

#include "base/compiler.h"

struct thread_state {
    /* Read by every allocator hook. */
    bool inside;          /* running redspy's code: what libc allocates now is not the host's */
    int64_t until_sample; /* bytes of small blocks before the next sampled one */
    uint64_t untimed_hooks;

    bool forking;
    bool is_importing, is_at_new_line; /* by the Python frames of its last context */
    uint32_t number_plus_one;
    uint32_t samples_taken, timed_hooks;
    uint64_t sample_interval, random;
    uint32_t census_left; /* small blocks that all get a record: objects/samples.h */
    int64_t after_census; /* until_sample then */
    uint8_t account;      /* the enum ledger_account that the clock runs for */
    uint64_t account_since_ns;
    uintptr_t stack_low, stack_high; /* the part of its own stack that has been tested */
    bool stack_is_whole;             /* the test has reached the guard page */
};

extern HIDDEN __thread struct thread_state this_thread;

/* 0 for the main thread; others count up in the order in which they first ask. Lock-free. */
uint32_t thread_number(void);

/* Makes the caller thread 0: at start-up, and in a forked child. */
void thread_become_main(void);

#endif
