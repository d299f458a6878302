#include "findings/memory.h"

#include <math.h>
#include <string.h>

#include "findings/patterns/claim.h"
#include "findings/site_ids.h"
#include "findings/spread.h"
#include "profile/python.h"
#include "symbols/source_files.h"

enum { LEAST_MISSED_BYTES = 8 << 20 };

struct builder {
    struct pool *pool;
    const struct report *report;
    struct memory_findings *memory;
    struct table sites, regions;
    struct type_groups types;
    struct source_files files;
};

struct process_site {
    struct memory_site *site;
    struct site_records *records;
};

/* The sites of the process in hand. */
struct process_sites {
    struct pool pool;
    const struct process *process;
    struct table by_site;
    LIST(struct process_site) list;
};

/* Where the site of a context in an OpenMP region is kept; NULL for any other. */
static void **region_slot(struct builder *builder, const struct context *context)
{
    size_t depth = context ? site_ids_depth(context) : 0;
    if (!context || depth == context->normal_stack.count)
        return NULL;
    uint64_t *key = pool_allocate(builder->pool, 2 * depth, sizeof *key);
    for (size_t i = 0; i < depth; i++) {
        key[2 * i] = (uintptr_t)context->normal_stack.items[i].binary;
        key[2 * i + 1] = context->normal_stack.items[i].offset;
    }
    return table_slot(builder->pool, &builder->regions, key, 2 * depth * sizeof *key);
}

static struct memory_site *site_of(struct builder *builder, const struct object *object)
{
    const uintptr_t key[] = {(uintptr_t)object->context, (uintptr_t)object->variable,
                             (uintptr_t)object->name, object->merged};
    void **slot = table_slot(builder->pool, &builder->sites, key, sizeof key);
    void **region = *slot || object->merged ? NULL : region_slot(builder, object->context);
    if (region)
        *slot = *region;
    if (!*slot) {
        struct memory_site *site = POOL_NEW(builder->pool, struct memory_site);
        site->object = object;
        *slot = *LIST_ADD(builder->pool, builder->memory->sites) = site;
    }
    if (region)
        *region = *slot;
    return *slot;
}

void memory_keep_live_in(struct memory_findings *memory, const struct snapshot *const *by_process)
{
    size_t kept = 0;
    LIST_EACH (site, memory->findings) {
        bool live = false;
        LIST_EACH (history, (*site)->processes)
            LIST_EACH (point, (*history)->trend)
                live |=
                    point->snapshot && point->snapshot == by_process[(*history)->process->index];
        (*site)->rank = live ? kept + 1 : 0;
        if (live)
            memory->findings.items[kept++] = *site;
    }
    memory->findings.count = kept;
}

/* A constant in one process and zeros in another are a constant in each. */
static bool shows_better(const struct history *a, const struct history *b)
{
    if (a->fading != b->fading)
        return b->fading;
    if (a->claim.savable_bytes != b->claim.savable_bytes)
        return a->claim.savable_bytes > b->claim.savable_bytes;
    return a->claim.pattern == PATTERN_CONSTANT && b->claim.pattern == PATTERN_ZERO;
}

static void add_history(struct pool *pool, struct memory_site *site, const struct history *history)
{
    *LIST_ADD(pool, site->histories) = history;
    if (history->untouched_bytes > site->untouched_bytes)
        site->untouched_bytes = history->untouched_bytes;
    if (!history->claim.savable_bytes)
        return;
    *LIST_ADD(pool, site->processes) = history;
    if (!site->shown || shows_better(history, site->shown))
        site->shown = history;
}

static struct site_records *records_of(struct builder *builder, struct process_sites *sites,
                                       const struct object *object)
{
    struct memory_site *site = site_of(builder, object);
    void **slot = table_slot(&sites->pool, &sites->by_site, &site, sizeof(void *));
    if (!*slot) {
        struct site_records *records = *slot = POOL_NEW(builder->pool, struct site_records);
        *records = (struct site_records){.process = sites->process, .object = object};
        *LIST_ADD(&sites->pool, sites->list) = (struct process_site){site, records};
    }
    return *slot;
}

static void add_process(struct builder *builder, const struct process *process)
{
    static const struct object allocator = {OBJECT_UNKNOWN, MODEL_UNKNOWN,
                                            .name = "freed, kept by the allocator"};
    struct process_sites sites = {.process = process};
    LIST_EACH (contents, process->scan->contents) {
        struct site_records *records = records_of(builder, &sites, &(*contents)->object);
        *LIST_ADD(builder->pool, records->contents) = *contents;
    }
    LIST_EACH (snapshot, process->scan->snapshots)
        LIST_EACH (listing, (*snapshot)->sites) {
            struct site_records *records = records_of(builder, &sites, &(*listing)->object);
            *LIST_ADD(builder->pool, records->listings) = *listing;
        }
    LIST_EACH (idle, process->scan->idle) {
        struct site_records *records = records_of(builder, &sites, &(*idle)->object);
        *LIST_ADD(builder->pool, records->idle) = *idle;
    }
    if (peak_snapshot(process))
        records_of(builder, &sites, &allocator);
    LIST_EACH (entry, sites.list) {
        struct history *history = POOL_NEW(builder->pool, struct history);
        *history = history_judge(&builder->types, entry->site, entry->records);
        add_history(builder->pool, entry->site, history);
    }
    pool_release(&sites.pool);
}

static bool is_minor(const struct history *history)
{
    /* A frame's columns are changed together. */
    uint64_t parts = python_is_column(history->records->object->python) ? 1000 : 100;
    return history->claim.savable_bytes < history->process->peak_rss_bytes / parts ||
           (history->fading && 2 * history->snapshots_held < history->snapshots_live);
}

static void raise_to(uint64_t *figure, uint64_t value)
{
    *figure = value > *figure ? value : *figure;
}

struct memory_totals *memory_totals_new(struct pool *pool, const struct model *model)
{
    struct memory_totals *totals = pool_allocate(pool, model->processes.count + 1, sizeof *totals);
    LIST_EACH (process, model->processes)
        if ((*process)->scan) {
            size_t count = (*process)->scan->snapshots.count + 1;
            totals[(*process)->index].savable_bytes = pool_allocate(pool, count, sizeof(uint64_t));
            totals[(*process)->index].lasting_bytes = pool_allocate(pool, count, sizeof(uint64_t));
        }
    return totals;
}

bool memory_counts(const struct history *history, bool all)
{
    return !history->fading && !history->claim.lossy && (all || !is_minor(history));
}

bool memory_totals_add(struct memory_totals *by_process, const struct history *history, bool all)
{
    if (!memory_counts(history, all))
        return false;
    struct memory_totals *totals = &by_process[history->process->index];
    raise_to(&totals->most_savable_bytes, history->claim.savable_bytes);
    totals->has_free_pages |= history->claim.pattern == PATTERN_RETAINED;
    const struct trend_point *before = NULL;
    LIST_EACH (point, history->trend) {
        if (!point->snapshot)
            continue;
        size_t index = point->snapshot->index;
        totals->savable_bytes[index] += point->savable_bytes;
        raise_to(&totals->most_savable_bytes, totals->savable_bytes[index]);
        if (before && before->snapshot->index + 1 == index)
            totals->lasting_bytes[index] += before->savable_bytes < point->savable_bytes
                                                ? before->savable_bytes
                                                : point->savable_bytes;
        before = point;
    }
    return true;
}

const char *memory_site_name(const struct object *object)
{
    if (object->variable)
        return object->variable->name;
    if (model_expression(object))
        return model_expression(object);
    return object->kind == OBJECT_UNKNOWN ? NULL : object->name;
}

static const char *source_of(struct builder *builder, const struct object *object)
{
    const struct variable *variable = object->variable;
    const struct frame *own = object->context ? object->context->own : NULL;
    const char *file = variable ? variable->file : own ? own->file : NULL;
    const char *text =
        file ? source_files_line(&builder->files, file, variable ? variable->line : own->line)
             : NULL;
    return text ? pool_copy(builder->pool, text + strspn(text, " \t")) : NULL;
}

static void add_finding(struct builder *builder, struct memory_site *site)
{
    struct memory_findings *memory = builder->memory;
    const struct claim *claim = &site->shown->claim;
    const struct contents *original = claim_original(claim);
    bool all = builder->report->options.all;
    site->object = &claim->contents->object;
    site->savable_bytes = claim->savable_bytes;
    site->advice = memory_advise_site(builder->pool, site, site->shown);
    site->original = original ? &original->object : NULL;
    site->minor = true;
    LIST_EACH (history, site->processes)
        site->minor &= is_minor(*history);
    if (site->minor && !all) {
        memory->hidden_findings++;
        return;
    }
    site->source = source_of(builder, site->object);
    *LIST_ADD(builder->pool, memory->findings) = site;
    LIST_EACH (history, site->processes)
        memory_totals_add(memory->totals, *history, all);
}

static int compare_findings(const void *left, const void *right)
{
    const struct memory_site *a = *(struct memory_site *const *)left;
    const struct memory_site *b = *(struct memory_site *const *)right;
    if (a->shown->fading != b->shown->fading)
        return ORDER(a->shown->fading, b->shown->fading);
    return a->savable_bytes != b->savable_bytes ? ORDER(b->savable_bytes, a->savable_bytes)
                                                : site_ids_order(a, b);
}

static int compare_untouched(const void *left, const void *right)
{
    const struct memory_site *a = *(struct memory_site *const *)left;
    const struct memory_site *b = *(struct memory_site *const *)right;
    return a->untouched_bytes != b->untouched_bytes ? ORDER(b->untouched_bytes, a->untouched_bytes)
                                                    : site_ids_order(a, b);
}

/* A block that was filled later counts only with what it left untouched in the end. */
static void add_untouched(uint64_t *by_snapshot, const struct history *history, uint64_t *most)
{
    const struct snapshot *snapshot = NULL;
    uint64_t left = 0;
    raise_to(most, history->untouched_bytes);
    for (size_t i = 0; i < history->records->contents.count; i++) {
        const struct contents *contents = history->records->contents.items[i];
        if (contents->snapshot != snapshot)
            left = history->untouched_bytes;
        snapshot = contents->snapshot;
        if (!snapshot)
            continue;
        uint64_t bytes = contents->untouched_bytes < left ? contents->untouched_bytes : left;
        left -= bytes;
        by_snapshot[snapshot->index] += bytes;
        raise_to(most, by_snapshot[snapshot->index]);
    }
}

static uint64_t most_untouched(const struct memory_findings *memory, const struct model *model)
{
    struct pool scratch = {0};
    uint64_t most = 0;
    uint64_t **sums = pool_allocate(&scratch, model->processes.count + 1, sizeof *sums);
    LIST_EACH (site, memory->untouched)
        LIST_EACH (history, (*site)->histories) {
            const struct process *process = (*history)->process;
            if (!sums[process->index])
                sums[process->index] =
                    pool_allocate(&scratch, process->scan->snapshots.count + 1, sizeof **sums);
            add_untouched(sums[process->index], *history, &most);
        }
    pool_release(&scratch);
    return most;
}

static void choose_leader(struct memory_findings *memory, const struct model *model)
{
    LIST_EACH (process, model->processes) {
        uint64_t savable = memory->totals[(*process)->index].most_savable_bytes;
        if (!(*process)->scan || !(*process)->scan->snapshots.count)
            continue;
        if (!memory->leader || savable > memory->savable_bytes ||
            (savable == memory->savable_bytes &&
             (*process)->peak_rss_bytes > memory->leader->peak_rss_bytes)) {
            memory->leader = *process;
            memory->savable_bytes = savable;
        }
    }
    if (!memory->leader)
        return;
    const uint64_t *savable = memory->totals[memory->leader->index].savable_bytes;
    uint64_t inspected = 0, rss = 0, saving_rss = 0;
    LIST_EACH (snapshot, memory->leader->scan->snapshots) {
        raise_to(&memory->unreadable_bytes, (*snapshot)->unreadable_bytes);
        raise_to(&inspected, (*snapshot)->inspected_bytes);
        raise_to(&rss, (*snapshot)->rss_bytes);
        if (2 * savable[(*snapshot)->index] >= memory->savable_bytes)
            raise_to(&saving_rss, (*snapshot)->rss_bytes);
    }
    memory->peak_is_elsewhere = saving_rss && rss - saving_rss > memory->savable_bytes / 2;
    uint64_t peak = memory->leader->peak_rss_bytes;
    if (rss && peak > rss + rss / 8 && peak > rss + LEAST_MISSED_BYTES)
        memory->missed_peak_bytes = peak - rss;
    raise_to(&rss, peak);
    memory->inspected_share = inspected < rss ? (double)inspected / (double)rss : rss != 0;
}

struct memory_findings *memory_findings_build(const struct report *report)
{
    struct model *model = report->model;
    struct pool *pool = &model->pool;
    struct memory_findings *memory = POOL_NEW(pool, struct memory_findings);
    struct builder builder = {.pool = pool,
                              .report = report,
                              .memory = memory,
                              .types.pool = pool,
                              .files = source_files_open(model)};
    memory->totals = memory_totals_new(pool, model);
    LIST_EACH (process, model->processes)
        if ((*process)->scan)
            LIST_EACH (contents, (*process)->scan->contents)
                type_groups_add(&builder.types, site_of(&builder, &(*contents)->object), *contents);
    LIST_EACH (process, model->processes)
        if ((*process)->scan)
            add_process(&builder, *process);
    site_ids_assign(memory->sites.items, memory->sites.count);
    uint64_t least_untouched = report->options.all ? 0 : report->peak_rss_bytes / 100;
    LIST_EACH (site, memory->sites) {
        if ((*site)->shown)
            add_finding(&builder, *site);
        if ((*site)->untouched_bytes > least_untouched)
            *LIST_ADD(pool, memory->untouched) = *site;
    }
    LIST_SORT(memory->findings, compare_findings);
    for (size_t i = 0; i < memory->findings.count; i++)
        memory->findings.items[i]->rank = i + 1;
    source_files_close(&builder.files);
    LIST_SORT(memory->untouched, compare_untouched);
    memory->untouched_bytes = most_untouched(memory, model);
    choose_leader(memory, model);
    return memory;
}

struct memory_advice memory_advise_site(struct pool *pool, const struct memory_site *site,
                                        const struct history *history)
{
    struct memory_advice advice = memory_advice_for(pool, &history->claim);
    spread_qualify(pool, site, &advice, history);
    if (history->process->subject)
        advice.change = pool_format(pool, "%s; it was seen at one moment only", advice.change);
    else if (!isnan(history->last_read_ms))
        advice.change =
            pool_format(pool, "%s; redspy last read it at %.2f s, and it may have changed since",
                        advice.change, history->last_read_ms / 1000);
    return advice;
}

bool memory_advise_array(struct pool *pool, const struct array_call *call, struct claim *claim,
                         struct memory_advice *advice)
{
    if (!call->contents)
        return false;
    enum dialect dialect = call->object.context || call->object.variable
                               ? dialect_of_object(&call->object)
                               : dialect_of_context(call->context);
    struct claims claims = patterns_judge(call->contents, NULL, dialect);
    *claim = claims.of[0];
    for (enum pattern pattern = 1; pattern < PATTERN_COUNT; pattern++)
        if (patterns_merit(&claims.of[pattern]) > patterns_merit(claim))
            *claim = claims.of[pattern];
    if (claim->savable_bytes)
        *advice = memory_advice_for(pool, claim);
    return claim->savable_bytes != 0;
}
