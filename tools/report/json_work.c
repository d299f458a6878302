#include "report/json_work.h"

#include "findings/work_changes.h"

static json_t *json_of_finding(struct json_document *document, const struct work_finding *finding)
{
    if (!finding)
        return json_null();
    const struct work_site *site = &finding->site;
    return json_pack("{ss ss so so so so so sf so sf sf so so}", "id", finding->id, "kind",
                     work_kinds[site->kind], "context", json_of_context(document, site->context),
                     "earlier_context",
                     site->other ? json_of_context(document, site->other) : json_null(), "object",
                     site->object.kind == OBJECT_UNKNOWN ? json_null()
                                                         : json_of_object(document, &site->object),
                     "name", json_of_text(finding->data), "source", json_of_text(finding->source),
                     "fraction", site->fraction, "samples", json_of_count(site->samples),
                     "time_share", finding->time_share, "cpu_ms", finding->cpu_ms, "evidence",
                     json_of_text(finding->evidence), "advice", json_of_text(finding->advice));
}

void json_work_add(json_t *list, struct json_document *document)
{
    LIST_EACH (finding, document->report->work->shown)
        json_array_append_new(list, json_of_finding(document, *finding));
}

json_t *json_work_sampling(const struct report *report)
{
    const struct work_findings *work = report->work;
    if (!work->sampled)
        return json_null();
    return json_pack("{ss sf so so}", "headline", work->headline, "cpu_ms", work->cpu_ms, "samples",
                     json_of_count(work->bursts), "instructions",
                     json_of_count(work->instructions));
}

json_t *json_work_changes(struct json_document *document, const struct report *before)
{
    const struct report *after = document->report;
    if (!work_changes_are_known(before->work, after->work))
        return json_null();
    work_change_list changes = work_changes_between(&after->model->pool, before->work, after->work);
    json_t *list = json_array();
    LIST_EACH (change, changes)
        json_array_append_new(list, json_pack("{ss ss so so}", "id", change->latest->id, "status",
                                              change_names[change->kind], "old",
                                              json_of_finding(document, change->before), "new",
                                              json_of_finding(document, change->after)));
    return list;
}
