#include "state/thread.h"

#include <stdatomic.h>

__thread struct thread_state this_thread;

static _Atomic uint32_t numbered_threads;

uint32_t thread_number(void)
{
    if (unlikely(!this_thread.number_plus_one))
        this_thread.number_plus_one = atomic_fetch_add(&numbered_threads, 1) + 1;
    return this_thread.number_plus_one - 1;
}

void thread_become_main(void)
{
    numbered_threads = this_thread.number_plus_one = 1;
}
