/* Where a process's peak is, and how far it would fall. */
#ifndef REDSPY_FINDINGS_PEAK_H
#define REDSPY_FINDINGS_PEAK_H

#include "profile/scan.h"

/* One process's savings. They leave out what fades or loses precision, and with --all they include
 * what is small. */
struct memory_totals {
    uint64_t *savable_bytes; /* for each of process->scan->snapshots */
    uint64_t *lasting_bytes; /* likewise: each site's lesser saving, there and in the one before */
    uint64_t most_savable_bytes; /* at one time */
    bool has_free_pages;         /* they count those that the allocator keeps */
};

struct peak_outlook {
    uint64_t peak_bytes;
    uint64_t remaining_bytes; /* the highest moment that is left, after the savings */
    uint64_t unseen_bytes; /* how far the peak, or that moment, was above the snapshots beside it; 0
                              if near */
    uint64_t missed_bytes; /* how far the peak was above every snapshot */
};

/* The earliest of those that are about the highest; NULL if none has an account. */
const struct snapshot *peak_snapshot(const struct process *process);

/* Without an account, all of the peak remains. */
struct peak_outlook peak_outlook(const struct process *process, const struct memory_totals *totals);

/* What a forked child's peak would lose with the memory that it inherited, given its parent's
 * savings. */
uint64_t peak_inherited_saving(const struct process *child, const struct process *parent,
                               const struct memory_totals *of_parent);

#endif
