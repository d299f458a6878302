#include "report/json_run.h"

#include "findings/types.h"
#include "profile/ledger.h"
#include "report/json_account.h"
#include "report/json_memory.h"

static json_t *json_of_ledger(const struct ledger *ledger)
{
    if (!ledger)
        return json_null();
    json_t *times = json_object(), *memories = json_object();
    for (size_t i = 0; i < LEDGER_TIMES; i++)
        json_object_set_new(times, ledger_time_names[i], json_of_number(ledger->time_ms[i]));
    for (size_t i = 0; i < LEDGER_MEMORIES; i++)
        json_object_set_new(memories, ledger_memory_names[i],
                            json_of_count(ledger->memory_bytes[i]));
    return json_pack("{so so so so}", "time_ms", times, "memory_bytes", memories, "memory_ratio",
                     json_of_number(ledger->memory_ratio), "untimed_hooks",
                     json_of_count(ledger->untimed_hooks));
}

static json_t *json_of_process(const struct report *report, const struct process *process)
{
    json_t *json = json_object(), *notices = json_array();
    LIST_EACH (notice, process->notices)
        json_array_append_new(notices, json_string(notice->message));
    uint64_t signal = process->signal ? process->signal : process->death.signal;
    json_object_set_new(json, "pid", json_of_count(process->pid));
    json_object_set_new(json, "parent_pid", json_of_count(process->parent_pid));
    json_object_set_new(json, "first_image", json_of_count(process->first_image->index));
    json_object_set_new(json, "host", json_string(process->host));
    json_object_set_new(json, "rank", json_of_count(process->rank));
    json_object_set_new(json, "run", json_of_text(process->run));
    json_object_set_new(json, "start_ms", json_of_number(process->start_ms));
    json_object_set_new(json, "command",
                        json_of_strings(process->command.items, process->command.count));
    json_object_set_new(json, "subject", json_of_text(process->subject));
    json_object_set_new(json, "stopped_ms",
                        process->subject ? json_real(process->stopped_ms) : json_null());
    json_object_set_new(json, "complete", json_boolean(process->complete));
    json_object_set_new(json, "signal", json_of_count(signal ? signal : MODEL_UNKNOWN));
    json_object_set_new(json, "scanned", json_boolean(process->scanned));
    json_object_set_new(json, "peak_rss_bytes",
                        json_of_count(process->ledger || process->subject ? process->peak_rss_bytes
                                                                          : MODEL_UNKNOWN));
    json_object_set_new(json, "account", json_account_of(&report->accounts->of[process->index]));
    json_object_set_new(json, "typed_bytes",
                        json_of_count(report->types->typed_bytes[process->index]));
    json_object_set_new(json, "snapshots", json_memory_snapshots(report, process));
    json_object_set_new(json, "overhead", json_of_ledger(process->ledger));
    json_object_set_new(json, "notices", notices);
    return json;
}

void json_run_add_processes(json_t *list, struct json_document *document)
{
    LIST_EACH (process, document->report->model->processes)
        json_array_append_new(list, json_of_process(document->report, *process));
}

void json_run_add_gaps(json_t *list, struct json_document *document)
{
    LIST_EACH (binary, document->report->model->binaries)
        if ((*binary)->gap)
            json_array_append_new(
                list, json_pack("{ss ss}", "module", (*binary)->path, "message", (*binary)->gap));
}

json_t *json_run_verdict(const struct verdict *verdict)
{
    json_t *caveats = json_array();
    LIST_EACH (caveat, verdict->caveats)
        json_array_append_new(caveats, json_pack("{ss so}", "code", caveat->code, "text",
                                                 json_of_text(caveat->text)));
    return json_pack("{so so sb so}", "headline", json_of_text(verdict->headline),
                     "peak_savable_bytes", json_of_count(verdict->peak_savable_bytes), "conclusive",
                     verdict->conclusive, "caveats", caveats);
}
