#include "findings/overview.h"

#include <math.h>
#include <string.h>

#include "findings/account.h"
#include "profile/ledger.h"

/* An incomplete profile's ledger is an earlier one, and snapshots may have followed it. */
static double last_sign_of_life(const struct process *process)
{
    double time_ms = process->ledger ? process->ledger->time_ms[LEDGER_END_TO_END] : NAN;
    if (!process->complete && process->scan && !process->subject)
        LIST_EACH (snapshot, process->scan->snapshots)
            time_ms = fmax(time_ms, (*snapshot)->time_ms);
    return time_ms;
}

struct lifetime overview_lifetime(const struct process *process)
{
    const struct death *death = &process->death;
    return (struct lifetime){.time_ms = death->signal ? death->time_ms : last_sign_of_life(process),
                             .knows_time = process->complete || death->signal,
                             .knows_peak =
                                 process->complete ||
                                 (death->signal && death->peak_rss_bytes != MODEL_UNKNOWN),
                             .signal = process->signal ? process->signal : death->signal};
}

struct overview overview_of(const struct report *report)
{
    const struct process *first = account_leading_process(report);
    struct overview overview = {.process = first};
    LIST_EACH (each, report->model->processes) {
        const struct process *process = *each;
        if (process->first_image == first->first_image)
            overview.images++;
        else if (process->peak_rss_bytes > overview.largest_other_bytes)
            overview.largest_other_bytes = process->peak_rss_bytes;
        /* Each rank of a job is a run of its own, so only one rank's count. */
        overview.mixes_runs |= process->rank == first->rank && process->run && first->run &&
                               strcmp(process->run, first->run) != 0;
    }
    return overview;
}
