#include "findings/report.h"

#include <string.h>

#include "base/progress.h"
#include "findings/account.h"
#include "findings/datacentric.h"
#include "findings/memory.h"
#include "findings/probes.h"
#include "findings/python_sites.h"
#include "findings/register_lines.h"
#include "findings/replicas.h"
#include "findings/trends.h"
#include "findings/types.h"
#include "findings/verdict.h"
#include "findings/work.h"

static notice_list distinct_notices(struct model *model)
{
    notice_list notices = {0};
    struct table seen = {0};
    LIST_EACH (process, model->processes)
        LIST_EACH (notice, (*process)->notices) {
            void **slot = table_slot(&model->pool, &seen, notice->message, strlen(notice->message));
            if (!*slot)
                *LIST_ADD(&model->pool, notices) = *notice;
            *slot = notice;
        }
    return notices;
}

/* The verdict stays that of the whole run. */
static void show_one_moment(struct report *report, struct memory_findings *memory)
{
    struct model *model = report->model;
    const struct snapshot **chosen =
        pool_allocate(&model->pool, model->processes.count + 1, sizeof(void *));
    LIST_EACH (process, model->processes)
        chosen[(*process)->index] = account_find_snapshot(*process, report->options.snapshot);
    memory_keep_live_in(memory, chosen);
    report->accounts = account_build(report, report->options.snapshot);
}

struct report *report_build(struct model *model, struct report_options options)
{
    struct report *report = POOL_NEW(&model->pool, struct report);
    progress_step("merging findings", 0, 0);
    report->model = model;
    report->options = options;
    LIST_EACH (process, model->processes)
        if ((*process)->peak_rss_bytes > report->peak_rss_bytes)
            report->peak_rss_bytes = (*process)->peak_rss_bytes;
    report->notices = distinct_notices(model);
    report->arrays = trends_build(model);
    typed_apply(model);
    python_sites_apply(model);
    members_merge_examinations(model);
    struct memory_findings *memory = memory_findings_build(report);
    report->memory = memory;
    report->accounts = report->at_peak = account_build(report, NULL);
    report->registers = register_lines_build(report);
    report->replicas = replicas_build(report);
    report->probes = probe_findings_build(model);
    report->work = work_findings_build(report);
    report->verdict = verdict_build(report);
    if (options.snapshot)
        show_one_moment(report, memory);
    report->types = types_build(report);
    report->data = datacentric_build(report);
    progress_hide();
    return report;
}
