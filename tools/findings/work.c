#include "findings/work.h"

#include <inttypes.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "findings/work_advice.h"
#include "symbols/source_files.h"

enum { MIN_BURSTS = 10, MIN_SAMPLES = 4 };
#define MIN_TIME_SHARE 0.01

/* Half of all stores of random bits are silent. */
static const double min_fractions[WASTES] = {0.6, 0.4, 0.4, 0.4};

struct builder {
    struct pool *pool;
    struct work_findings *findings;
    struct source_files files;
    struct table by_place;
};

/* While a finding is being merged. */
struct sum {
    struct work_finding finding;
    double busiest_ms, spent_ms, wasted_ms, special_ms;
};

static bool is_scan(const struct work_site *site)
{
    return site->kind == REDUNDANT_LOAD && site->special >= 0.5;
}

/* An unrolled loop has several instructions to a line, and a scan has several lines. */
static struct sum *sum_for(struct builder *builder, const struct work_site *site)
{
    const struct frame *own = site->context->own;
    const char *key =
        pool_format(builder->pool, "%d %s %p %s %s %" PRIu64, site->kind,
                    work_advice_callee(builder->pool, site), (const void *)own->binary,
                    own->function ? own->function : "", own->file ? own->file : "",
                    is_scan(site) && own->function ? 0
                    : own->line                    ? own->line
                                                   : own->offset);
    void **slot = table_slot(builder->pool, &builder->by_place, key, strlen(key));
    if (!*slot)
        *slot = *LIST_ADD(builder->pool, builder->findings->all) =
            &POOL_NEW(builder->pool, struct sum)->finding;
    return *slot;
}

static void add_process(struct builder *builder, const struct work_record *record)
{
    struct table scans = {0};
    LIST_EACH (site, record->sites) {
        struct sum *sum = sum_for(builder, site);
        struct work_site *merged = &sum->finding.site;
        double spent = site->ticks / (double)record->ticks * record->timed_ms;
        uint64_t samples = site->samples > merged->samples ? site->samples : merged->samples;
        uint64_t watched = merged->watched + site->watched;
        if (!merged->context || spent * site->fraction > sum->busiest_ms) {
            *merged = *site;
            sum->busiest_ms = spent * site->fraction;
        }
        merged->samples = samples;
        merged->watched = watched;
        if (is_scan(site)) { /* each of a scan's loads answers for its whole turn */
            void **slot = table_slot(builder->pool, &scans, &sum, sizeof(void *));
            double *counted = *slot = *slot ? *slot : POOL_NEW(builder->pool, double);
            spent = spent > *counted ? spent - *counted : 0;
            *counted += spent;
        }
        sum->spent_ms += spent;
        sum->wasted_ms += spent * site->fraction;
        sum->special_ms += spent * site->fraction * site->special;
    }
}

static void conclude(struct builder *builder, struct sum *sum)
{
    struct work_finding *finding = &sum->finding;
    struct work_site *site = &finding->site;
    const struct frame *own = site->context->own;
    double whole = builder->findings->cpu_ms;
    site->fraction = sum->spent_ms > 0 ? sum->wasted_ms / sum->spent_ms : 0;
    site->special = sum->wasted_ms > 0 ? sum->special_ms / sum->wasted_ms : 0;
    finding->cpu_ms = sum->wasted_ms < whole ? sum->wasted_ms : whole;
    finding->time_share = whole > 0 ? finding->cpu_ms / whole : 0;
    finding->minor = site->samples < MIN_SAMPLES || finding->time_share < MIN_TIME_SHARE ||
                     site->fraction < min_fractions[site->kind];
    const char *text = own->file ? source_files_line(&builder->files, own->file, own->line) : NULL;
    finding->source = text ? pool_copy(builder->pool, text + strspn(text, " \t")) : NULL;
    work_advice_for(builder->pool, &builder->files, finding);
}

/* Not by line numbers where that can be helped, since a fix moves them. */
static void assign_id(struct builder *builder, struct table *taken, struct work_finding *finding)
{
    const struct frame *own = finding->site.context->own;
    const char *place = finding->source ? finding->source
                                        : pool_format(builder->pool, "%" PRIu64,
                                                      own->line ? own->line : own->offset);
    const char *key = pool_format(builder->pool, "%s%s %s %s", work_kinds[finding->site.kind],
                                  work_advice_callee(builder->pool, &finding->site),
                                  own->function ? own->function : "",
                                  is_scan(&finding->site) && own->function ? "" : place);
    uint64_t hash = XXH64(key, strlen(key), 0);
    while (table_find(taken, &hash, sizeof hash))
        hash++;
    *table_slot(builder->pool, taken, &hash, sizeof hash) = finding;
    finding->id = pool_format(builder->pool, "%016" PRIx64, hash);
}

/* What is wasted inside a call that need not be made goes with that call. */
static bool lies_within(const struct work_finding *inner, const struct work_finding *call)
{
    if (call == inner || call->minor || call->site.kind != REPEATED_CALL ||
        call->time_share < inner->time_share * 0.8)
        return false;
    const struct context *at = inner->site.context; /* a scan in glibc lies at the call itself */
    for (at = is_scan(&inner->site) ? at : at->parent; at; at = at->parent)
        if (at->location == call->site.context->location)
            return true;
    return false;
}

static int by_time(const void *left, const void *right)
{
    const struct work_finding *a = *(struct work_finding *const *)left;
    const struct work_finding *b = *(struct work_finding *const *)right;
    int order = ORDER(b->time_share, a->time_share);
    return order ? order : ORDER(a->site.context->index, b->site.context->index);
}

static void add_caveat(struct builder *builder, const char *code, unsigned flags, const char *text)
{
    *LIST_ADD(builder->pool, builder->findings->caveats) =
        (struct caveat){code, pool_copy(builder->pool, text), CAVEAT_REMARK, flags};
}

static void add_caveats(struct builder *builder, const struct model *model)
{
    const struct work_findings *findings = builder->findings;
    double timed_ms = 0;
    bool unwatched = false, threads = false;
    LIST_EACH (process, model->processes) {
        const struct work_record *record = (*process)->work;
        if (!record)
            continue;
        timed_ms += record->timed_ms;
        unwatched |= record->bursts >= MIN_BURSTS && !record->watchpoints && (*process)->pairs;
        threads |= record->bursts >= MIN_BURSTS && record->threads && (*process)->pairs;
    }
    if (findings->too_few)
        add_caveat(builder, "work-few-samples", CAVEAT_OBVIOUS,
                   "too few samples to find wasted work: it takes about a second of CPU time");
    if (timed_ms < 0.7 * findings->cpu_ms && (!findings->too_few || findings->cpu_ms >= 1000))
        add_caveat(
            builder, "work-unsampled", 0,
            phrase_format("only %s of the CPU time was sampled for wasted work: some threads "
                          "were brief, or had no timer",
                          phrase_percent(timed_ms / findings->cpu_ms).text)
                .text);
    if (unwatched)
        add_caveat(builder, "work-near-pairs", 0,
                   "without watchpoints (perf_event_open is refused, or under a seccomp filter), "
                   "dead stores and scans are missed unless they repeat within microseconds");
    else if (threads)
        add_caveat(builder, "work-near-pairs", CAVEAT_MINOR,
                   "a process with threads has no watchpoints: dead stores and scans are missed "
                   "unless they repeat within microseconds");
}

static struct phrase headline_of(const struct work_findings *findings)
{
    if (findings->too_few)
        return phrase_format("too few samples to tell (%" PRIu64 ")", findings->bursts);
    struct phrase samples = phrase_plural(findings->bursts, "sample");
    if (!findings->shown.count)
        return phrase_format("none found that takes 1%% of CPU time, in %s", samples.text);
    return phrase_format("%s, estimated from %s",
                         phrase_plural(findings->shown.count, "finding").text, samples.text);
}

const struct work_findings *work_findings_build(const struct report *report)
{
    struct model *model = report->model;
    struct work_findings *findings = POOL_NEW(&model->pool, struct work_findings);
    struct builder builder = {&model->pool, findings, source_files_open(model), {0}};
    LIST_EACH (process, model->processes) {
        const struct work_record *record = (*process)->work;
        if (!record)
            continue;
        findings->sampled = true;
        findings->cpu_ms += record->cpu_ms;
        findings->bursts += record->bursts;
        findings->instructions = (findings->instructions + record->instructions) & INT64_MAX;
        add_process(&builder, record);
    }
    findings->too_few = findings->bursts < MIN_BURSTS;
    if (findings->too_few)
        findings->all.count = 0;
    LIST_EACH (finding, findings->all)
        conclude(&builder, (struct sum *)*finding);
    source_files_close(&builder.files);
    LIST_SORT(findings->all, by_time);
    struct table ids = {0};
    LIST_EACH (finding, findings->all) {
        assign_id(&builder, &ids, *finding);
        for (size_t i = 0; i < findings->all.count && !(*finding)->minor; i++)
            (*finding)->minor = lies_within(*finding, findings->all.items[i]);
        if (!(*finding)->minor || report->options.all)
            *LIST_ADD(builder.pool, findings->shown) = *finding;
    }
    findings->headline = pool_copy(builder.pool, headline_of(findings).text);
    if (findings->sampled)
        add_caveats(&builder, model);
    return findings;
}
