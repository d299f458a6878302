#include "findings/evidence.h"

#include "findings/memory.h"

const char *evidence_lack(struct pool *pool, const struct report *report)
{
    if (report->model->empty_profiles)
        return "a process left an empty profile";
    LIST_EACH (process, report->model->processes) {
        if (!(*process)->complete)
            return pool_format(pool,
                               "%s is incomplete: its process was killed, still runs, or could "
                               "not record everything",
                               (*process)->file_name);
        if (!(*process)->scanned)
            return pool_format(pool, "%s was recorded with the scan off", (*process)->file_name);
    }
    return report->memory->leader ? NULL : "no process took a snapshot of its memory";
}
