#include "findings/probes.h"

#include <string.h>

#include "findings/probe_advice.h"

enum { MAX_DIVISORS = 8 };

struct merger {
    struct pool *pool;
    struct probe_findings *findings;
    struct table divisions, fences, modules;
};

/* Stays within what a profile and JSON may hold. */
static uint64_t add(uint64_t a, uint64_t b)
{
    return a + b < INT64_MAX ? a + b : INT64_MAX;
}

/* One without a context cannot be recognised in another process. */
static void **slot_of(struct merger *merger, struct table *table, const struct probe_count *count)
{
    const void *key = count->context ? (const void *)count->context->location : count;
    return table_slot(merger->pool, table, &key, sizeof key);
}

static void merge_count(struct probe_count *sum, const struct probe_count *count,
                        const struct process *process)
{
    if (count->executions > sum->executions || !sum->context)
        sum->context = count->context;
    sum->executions = add(sum->executions, count->executions);
    sum->exact &= count->exact && process->complete; /* else it may have run on uncounted */
}

static void add_process(struct pool *pool, probed_processes *list, const struct process *process)
{
    if (!list->count || list->items[list->count - 1] != process)
        *LIST_ADD(pool, *list) = process;
}

static void merge_division(struct merger *merger, const struct process *process,
                           const struct division *division)
{
    void **slot = slot_of(merger, &merger->divisions, &division->count);
    struct division_finding *finding = *slot;
    if (!finding) {
        *slot = *LIST_ADD(merger->pool, merger->findings->divisions) = finding =
            POOL_NEW(merger->pool, struct division_finding);
        finding->division = (struct division){
            .count.exact = true, .bits = division->bits, .is_signed = division->is_signed};
    }
    struct division *sum = &finding->division;
    add_process(merger->pool, &finding->processes, process);
    merge_count(&sum->count, &division->count, process);
    sum->power_of_two = add(sum->power_of_two, division->power_of_two);
    LIST_EACH (divisor, division->divisors)
        *LIST_ADD(merger->pool, sum->divisors) = *divisor;
}

/* Unknown, but with samples in which it may have been needed. */
static bool is_in_doubt(const struct fence *fence)
{
    return fence->verdict == VERDICT_UNKNOWN && fence->samples;
}

/* Of two verdicts on one fence, the more cautious holds. */
static bool overrules(const struct fence *one, const struct fence *other)
{
    if (is_in_doubt(one) && other->verdict == VERDICT_OVER_SYNCHRONIZED)
        return true;
    if (is_in_doubt(other) && one->verdict == VERDICT_OVER_SYNCHRONIZED)
        return false;
    return one->verdict != other->verdict ? one->verdict < other->verdict
                                          : one->reason < other->reason;
}

static void merge_fence(struct merger *merger, const struct process *process,
                        const struct fence *fence)
{
    void **slot = slot_of(merger, &merger->fences, &fence->count);
    struct fence_finding *finding = *slot;
    if (!finding) {
        *slot = *LIST_ADD(merger->pool, merger->findings->fences) = finding =
            POOL_NEW(merger->pool, struct fence_finding);
        finding->fence = (struct fence){.count.exact = true,
                                        .instruction = fence->instruction,
                                        .verdict = VERDICT_UNKNOWN,
                                        .reason = REASON_NONE};
    }
    struct fence *sum = &finding->fence;
    add_process(merger->pool, &finding->processes, process);
    merge_count(&sum->count, &fence->count, process);
    if (overrules(fence, sum)) {
        sum->verdict = fence->verdict;
        sum->reason = fence->reason;
    }
    sum->samples = add(sum->samples, fence->samples);
    sum->non_temporal |= fence->non_temporal;
}

static void merge_sites(struct merger *merger, struct probe_coverage *coverage, const char *path,
                        const struct site_counts *counts)
{
    const void *key[] = {coverage, path};
    void **slot = table_slot(merger->pool, &merger->modules, key, sizeof key);
    if (*slot || !counts->searched)
        return;
    *slot = coverage;
    coverage->sites.searched = true;
    for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
        coverage->sites.placed[placement] += counts->placed[placement];
        coverage->found += counts->placed[placement];
        coverage->skipped += placement > PLACED_BREAKPOINT ? counts->placed[placement] : 0;
    }
}

static int by_bits(const void *a, const void *b)
{
    return ORDER(((const struct divisor *)a)->bits, ((const struct divisor *)b)->bits);
}

static int by_count(const void *a, const void *b)
{
    int order = ORDER(((const struct divisor *)b)->count, ((const struct divisor *)a)->count);
    return order ? order : by_bits(a, b);
}

static void rank_divisors(struct division_finding *finding)
{
    struct division *division = &finding->division;
    struct divisor *divisors = division->divisors.items;
    size_t distinct = 0;
    LIST_SORT(division->divisors, by_bits);
    LIST_EACH (divisor, division->divisors) {
        if (distinct && divisors[distinct - 1].bits == divisor->bits)
            divisors[distinct - 1].count = add(divisors[distinct - 1].count, divisor->count);
        else
            divisors[distinct++] = *divisor;
    }
    division->divisors.count = distinct;
    LIST_SORT(division->divisors, by_count);
    division->divisors.count = distinct < MAX_DIVISORS ? distinct : MAX_DIVISORS;
    uint64_t listed = 0;
    LIST_EACH (divisor, division->divisors)
        listed = add(listed, divisor->count);
    finding->divisors_exact = division->count.exact && listed == division->count.executions;
}

static int by_executions(const struct probe_count *a, const struct probe_count *b)
{
    if (a->executions != b->executions || !a->context || !b->context)
        return ORDER(b->executions, a->executions);
    return ORDER(a->context->location->offset, b->context->location->offset);
}

static int compare_divisions(const void *a, const void *b)
{
    return by_executions(&(*(struct division_finding *const *)a)->division.count,
                         &(*(struct division_finding *const *)b)->division.count);
}

static int compare_fences(const void *a, const void *b)
{
    const struct fence_finding *left = *(struct fence_finding *const *)a;
    const struct fence_finding *right = *(struct fence_finding *const *)b;
    return left->flagged != right->flagged ? ORDER(right->flagged, left->flagged)
                                           : by_executions(&left->fence.count, &right->fence.count);
}

static bool are_twins(const struct context *a, const struct context *b)
{
    if (!a || !b || a->location->binary != b->location->binary)
        return false;
    const frame_list *left = &a->location->frames, *right = &b->location->frames;
    for (size_t i = 0; i < left->count && i < right->count; i++) {
        const struct frame *one = &left->items[i], *other = &right->items[i];
        if (!one->line || one->line != other->line || !one->file || !other->file ||
            strcmp(one->file, other->file) != 0)
            return false;
    }
    return left->count && left->count == right->count;
}

/* A compiler peels and unrolls loops, but the user can only remove all copies of a fence. */
static void consider_twins(const struct probe_findings *findings, struct fence_finding *finding)
{
    struct fence *fence = &finding->fence;
    if (fence->verdict != VERDICT_REDUNDANT && fence->verdict != VERDICT_OVER_SYNCHRONIZED)
        return;
    bool overruled = false;
    LIST_EACH (other, findings->fences) {
        const struct fence *twin = &(*other)->fence;
        bool needed = twin->verdict == VERDICT_NEEDED;
        if ((needed || is_in_doubt(twin)) && are_twins(fence->count.context, twin->count.context)) {
            overruled = true;
            finding->twin_needed |= needed;
        }
    }
    if (overruled && fence->verdict == VERDICT_OVER_SYNCHRONIZED) {
        fence->verdict = VERDICT_UNKNOWN;
        fence->reason = REASON_NONE;
    }
}

static void cover(struct probe_coverage *coverage, const struct probe_count *count)
{
    coverage->sites.searched = true;
    coverage->executions = add(coverage->executions, count->executions);
    coverage->exact &= count->exact;
}

static void find_divisions(struct merger *merger, const struct model *model)
{
    struct probe_findings *findings = merger->findings;
    LIST_EACH (process, model->processes)
        if ((*process)->probes)
            LIST_EACH (division, (*process)->probes->divisions)
                merge_division(merger, *process, *division);
    LIST_EACH (finding, findings->divisions) {
        rank_divisors(*finding);
        probe_advice_for_division(merger->pool, *finding);
        cover(&findings->coverage[PROBE_DIV], &(*finding)->division.count);
        findings->power_of_two = add(findings->power_of_two, (*finding)->division.power_of_two);
    }
    LIST_SORT(findings->divisions, compare_divisions);
    if (findings->divisions.count)
        probe_advice_for_busiest(merger->pool, findings->divisions.items[0]);
}

static void find_fences(struct merger *merger, const struct model *model)
{
    struct probe_findings *findings = merger->findings;
    LIST_EACH (process, model->processes)
        if ((*process)->probes)
            LIST_EACH (fence, (*process)->probes->fences)
                merge_fence(merger, *process, *fence);
    LIST_EACH (finding, findings->fences) {
        const struct fence *fence = &(*finding)->fence;
        consider_twins(findings, *finding);
        (*finding)->flagged =
            fence->verdict == VERDICT_REDUNDANT || fence->verdict == VERDICT_OVER_SYNCHRONIZED;
        probe_advice_for_fence(merger->pool, *finding);
        cover(&findings->coverage[PROBE_FENCE], &fence->count);
        if ((*finding)->flagged)
            findings->flagged_executions =
                add(findings->flagged_executions, fence->count.executions);
    }
    LIST_SORT(findings->fences, compare_fences);
}

#define PROBE_FINDER(number, name, type, list) find_##list,
static void (*const finders[PROBE_KINDS])(struct merger *,
                                          const struct model *) = {PROBE_ROWS(PROBE_FINDER)};

const struct probe_findings *probe_findings_build(struct model *model)
{
    struct probe_findings *findings = POOL_NEW(&model->pool, struct probe_findings);
    struct merger merger = {.pool = &model->pool, .findings = findings};
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++) {
        struct probe_coverage *coverage = &findings->coverage[kind];
        coverage->exact = true;
        LIST_EACH (process, model->processes) {
            coverage->exact &= (*process)->complete || !(*process)->probed;
            if ((*process)->probes)
                LIST_EACH (module, (*process)->probes->modules)
                    merge_sites(&merger, coverage, module->path, &module->sites[kind]);
        }
        finders[kind](&merger, model);
    }
    return findings;
}
