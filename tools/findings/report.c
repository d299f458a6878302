#include "findings/report.h"

#include <string.h>

#include "base/progress.h"
#include "findings/datacentric.h"
#include "findings/memory.h"
#include "findings/probes.h"
#include "findings/register_lines.h"
#include "findings/replicas.h"
#include "findings/trends.h"
#include "findings/verdict.h"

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
    report->memory = memory_findings_build(report);
    report->registers = register_lines_build(report);
    report->replicas = replicas_build(report);
    report->probes = probe_findings_build(model);
    report->data = datacentric_build(report);
    report->verdict = verdict_build(report);
    progress_hide();
    return report;
}
