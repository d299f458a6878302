/* Starts traces at fences, and turns proofs and traces into verdicts. */
#include "probes/fences.h"

#include "base/heap.h"
#include "probes/meter.h"
#include "probes/stepping.h"
#include "state/health.h"

struct execution {
    struct site *site;
    const struct hit *hit;
    bool counted, may_trace;
    struct trace *trace;
};

static void count(void *argument)
{
    struct execution *execution = argument;
    struct site *site = execution->site;
    struct meter *meter = meter_of(site);
    if (!meter)
        return;
    meter_count(meter, execution->hit);
    execution->counted = true;
    if (execution->may_trace && !site->proof.tight && meter->executions >= meter->next_trace)
        execution->trace = stepping_prepare(!site->traced);
    if (execution->trace || stepping_is_active()) {
        struct machine_frame frame = hit_frame(execution->hit);
        stepping_note_context(context_capture(&frame));
    }
    if (!execution->trace)
        return;
    site->traced = true;
    /* Ever more rarely, so that the budget covers the program's later phases too. */
    meter->next_trace = 2 * meter->executions;
}

static void on_hit(struct site *site, struct hit *hit)
{
    struct execution execution = {
        .site = site,
        .hit = hit,
        .may_trace = !stepping_is_active() && !(hit->flags & TRAP_FLAG),
    };
    meter_sample(count, &execution);
    if (!execution.counted)
        site->stray_executions++;
    if (execution.trace)
        stepping_begin(execution.trace, site);
}

struct verdict {
    const char *name, *reason;
    bool flagged;
    uint32_t samples;
};

/* The first that holds decides. A proof about stores and loads gives way to weaker accesses. */
static struct verdict decide(const struct proof *proof, const struct evidence *evidence)
{
    uint32_t samples = evidence->empty + evidence->ordered + evidence->needed + evidence->weak;
    if (proof->tight || (proof->redundant && !evidence->weak))
        return (struct verdict){"redundant", "adjacent-barrier", true, 0};
    if (evidence->needed || evidence->weak || proof->near_weak)
        return (struct verdict){"needed", NULL, false, samples};
    /* Moved to the loop's start it orders all that it did, whatever came before. */
    if (evidence->looping && !evidence->beyond_clearing)
        return (struct verdict){"over-synchronized", "loop-only-loads", true, evidence->looping};
    if (trace_leaves_doubt(evidence))
        return (struct verdict){"unknown", NULL, false, samples + evidence->suspicious};
    if (!samples)
        return (struct verdict){"unknown", NULL, false, 0};
    return (struct verdict){"over-synchronized",
                            evidence->ordered ? "already-ordered" : "empty-window", true, samples};
}

struct judgement {
    bool *flagged; /* by site */
    uint32_t site_count;
};

static bool is_removed(uint32_t site, const void *argument)
{
    const struct judgement *judgement = argument;
    return site_at(site)->proof.redundant ||
           (site < judgement->site_count && judgement->flagged[site]);
}

static void judge_site(struct judgement *judgement, const struct site *site)
{
    struct meter_total total = meter_sum(site, NULL, NULL);
    if (!total.executions)
        return;
    struct evidence evidence = {0};
    for (const struct trace *trace = stepping_traces(); trace; trace = trace->next)
        trace_examine(trace, site->index, is_removed, judgement, &evidence);
    struct verdict verdict = decide(&site->proof, &evidence);
    judgement->flagged[site->index] = verdict.flagged;

    struct record record;
    meter_begin_record(&record, "fence", site, &total);
    record_text(&record, "instruction",
                site->operation == OPERATION_MFENCE ? "mfence" : "locked no-op");
    record_text(&record, "verdict", verdict.name);
    record_text(&record, "reason", verdict.reason);
    record_count(&record, "samples", verdict.samples);
    record_bool(&record, "non_temporal", evidence.weak || site->proof.near_weak);
    record_commit(&record);
}

/* Each is judged with those that were flagged before it removed, as proofs are. */
static void fences_write(void)
{
    struct judgement judgement = {.site_count = site_count()};
    judgement.flagged = heap_allocate(HEAP_PROBES, judgement.site_count + 1);
    if (!judgement.flagged) {
        health_report_loss("no memory for judging fences");
        return;
    }
    for (uint32_t index = 0; index < judgement.site_count; index++)
        if (site_at(index)->client == &fences_client)
            judge_site(&judgement, site_at(index));
    heap_free(HEAP_PROBES, judgement.flagged);
}

const struct client fences_client = {
    .entry = hit_count,
    .wants_proof = true,
    .budgeted = true,
    .on_hit = on_hit,
    .operations = OPERATION_BIT(OPERATION_MFENCE) | OPERATION_BIT(OPERATION_LOCKED_NOP),
    .write = fences_write,
};
