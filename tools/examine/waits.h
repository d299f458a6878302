/* Where threads sleep. The kernel tells that only to one that might trace them. */
#ifndef REDSPY_EXAMINE_WAITS_H
#define REDSPY_EXAMINE_WAITS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/pool.h"
#include "measure/thread_registers.h"

/* What /proc/PID/task/TID/syscall says. */
struct wait {
    bool sleeps;
    long number; /* of the system call, or -1 */
    uint64_t first_argument;
    struct thread_registers registers; /* the stack pointer and the instruction */
};

struct wait waits_read(pid_t pid, pid_t thread);

typedef LIST(pid_t) thread_list;

thread_list waits_list_threads(struct pool *pool, pid_t pid);

#endif
