#include "findings/evidence.h"

#include "base/phrase.h"
#include "findings/memory.h"

/* Code, stacks and runtimes are never inspected, and make up most of a small process. */
enum { USUALLY_UNSEEN_BYTES = 32 << 20 };

const char *evidence_lack(struct pool *pool, const struct report *report)
{
    if (report->model->empty_profiles)
        return "a process left an empty profile";
    LIST_EACH (notice, report->notices)
        if (notice->topic == NOTICE_UNRECORDED)
            return "a process could not record";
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

/* Over all processes, since a forked child's RSS includes what only its parent inspects. */
static uint64_t most_inspected(const struct model *model)
{
    uint64_t most = 0;
    LIST_EACH (process, model->processes)
        if ((*process)->scan)
            LIST_EACH (snapshot, (*process)->scan->snapshots)
                most = (*snapshot)->inspected_bytes > most ? (*snapshot)->inspected_bytes : most;
    return most;
}

clause_list evidence_doubts(struct pool *pool, const struct report *report)
{
    clause_list doubts = {0};
    LIST_EACH (notice, report->notices)
        if (notice->topic == NOTICE_SCAN || notice->topic == NOTICE_UNRECORDED)
            *LIST_ADD(pool, doubts) = notice->message;
    uint64_t inspected = most_inspected(report->model), peak = report->peak_rss_bytes;
    if (report->memory->leader && inspected < peak / 2 && peak - inspected > USUALLY_UNSEEN_BYTES)
        *LIST_ADD(pool, doubts) =
            pool_format(pool, "the scan inspected only %s of a peak RSS of %s",
                        phrase_size(inspected).text, phrase_size(peak).text);
    return doubts;
}
