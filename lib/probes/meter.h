/* The counts of one thread at one site. Only that thread writes them; they outlive it. */
#ifndef REDSPY_PROBES_METER_H
#define REDSPY_PROBES_METER_H

#include "probes/divisors.h"
#include "probes/hit.h"
#include "probes/site.h"
#include "state/session.h"

/* The context that most executions had, by a weighted majority vote among samples. */
struct vote {
    context_id leader;
    uint64_t lead;
};

struct meter {
    uint64_t executions;
    uint64_t next_sample; /* the execution after this many is left to C */
    uint64_t powers_of_two;
    uint64_t magnitude_mask;
    struct divisors divisors;

    uint64_t last_sample, last_context, next_trace; /* in executions too */
    struct vote context;
};

/* One thread's meters, by site. Until first needed, each is one that is always due. */
struct meter_table {
    uint64_t capacity;
    struct meter *meters[];
};

/* Where trampolines find this thread's table, from the thread pointer. It is never NULL. */
int32_t meter_table_offset(void);

_Static_assert(offsetof(struct meter_table, meters) == TABLE_METERS, "see hit.h");
_Static_assert(offsetof(struct meter_table, capacity) == TABLE_CAPACITY, "see hit.h");
_Static_assert(offsetof(struct meter, executions) == METER_EXECUTIONS, "see hit.h");
_Static_assert(offsetof(struct meter, next_sample) == METER_NEXT_SAMPLE, "see hit.h");

/* Sends this thread's next hit to C, whatever its meter says; and takes that back. Lock-free. */
void meter_divert(void);
void meter_stop_diverting(void);

/* Runs a client's `work` in a session, unless there can be none. Outside a session. */
bool meter_sample(session_work *work, void *argument);

/* The rest need a session. */

/* This thread's meter, zeroed at first, or NULL. */
struct meter *meter_of(const struct site *site);

/*
 * Counts an execution, samples its context now and then, and sets the next sample. Returns how
 * many executions this one stands for.
 */
uint64_t meter_count(struct meter *meter, const struct hit *hit);

struct meter_total {
    uint64_t executions, powers_of_two;
    context_id context;
    bool exact;
};

/* Sums a site over all threads, calling `visit`, if there is one, for each meter. */
struct meter_total meter_sum(const struct site *site,
                             void (*visit)(const struct meter *meter, void *argument),
                             void *argument);

/* Begins a site's record with what all have: site, context, executions and exact. */
void meter_begin_record(struct record *record, const char *type, const struct site *site,
                        const struct meter_total *total);

/* Forgets every count: they are the parent's. */
void meter_restart_in_child(void);

#endif
