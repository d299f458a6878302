/* A process's regions and the state of all its pages, by a source's scanner. */
#ifndef REDSPY_MEASURE_RUNS_H
#define REDSPY_MEASURE_RUNS_H

#include "measure/regions.h"

typedef LIST_OF(struct page_run) run_list; /* by address; what none holds is absent */

/* False, with no runs, where only smaps and pagemap would give the truth. */
bool runs_read(struct source *source, region_list *regions, run_list *runs);

/* The state at `address`. Lowers *end to where its run ends. Quickest near the run *hint. */
enum page_state runs_state_at(const run_list *runs, size_t *hint, uintptr_t address,
                              uintptr_t *end);

#endif
