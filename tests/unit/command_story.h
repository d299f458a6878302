/* Tells the story of a run straight into a model, for tests of the findings. Sizes are in MiB. */
#ifndef REDSPY_TESTS_COMMAND_STORY_H
#define REDSPY_TESTS_COMMAND_STORY_H

#include <math.h>
#include <string.h>

#include "findings/account.h"
#include "findings/verdict.h"
#include "symbols/names.h"
#include "unit/tap.h"

#define MIB(count) ((uint64_t)(count) << 20)

static struct model model;
static struct process *process;   /* the latest */
static struct snapshot *snapshot; /* likewise */
static const struct report *report;

static inline void add_process(void)
{
    process = *LIST_ADD(&model.pool, model.processes) = POOL_NEW(&model.pool, struct process);
    *process = (struct process){.index = model.process_count++,
                                .first_image = process,
                                .host = "node",
                                .rank = MODEL_UNKNOWN,
                                .scanned = true,
                                .complete = true,
                                .scan = POOL_NEW(&model.pool, struct scan_records)};
}

static inline void begin(void)
{
    model_release(&model);
    add_process();
}

/* Snapshots are a second apart, from 0. */
static inline void take_snapshot(uint64_t rss)
{
    size_t index = process->scan->snapshots.count;
    process->peak_rss_bytes =
        MIB(rss) > process->peak_rss_bytes ? MIB(rss) : process->peak_rss_bytes;
    snapshot = *LIST_ADD(&model.pool, process->scan->snapshots) =
        POOL_NEW(&model.pool, struct snapshot);
    *snapshot = (struct snapshot){index,
                                  "peak",
                                  1000 * (double)index,
                                  MIB(rss),
                                  .peak_rss_bytes = process->peak_rss_bytes,
                                  .has_account = true,
                                  .account[ACCOUNT_HEAP] = MIB(rss)};
}

/* Sites are numbers, and each has one block of the same number. */
static inline struct object object_of(uint64_t site, uint64_t bytes)
{
    struct location *location = model_location(&model, NULL, site);
    struct context *context = model_context(&model, NULL, location, false);
    context->named = true;
    return (struct object){OBJECT_HEAP, bytes, .context = context};
}

static inline struct live_site *listed(uint64_t site, uint64_t size)
{
    struct live_site *live = POOL_NEW(&model.pool, struct live_site);
    *live = (struct live_site){snapshot, object_of(site, MIB(size)), site,
                               .total = {1, MIB(size), MIB(size)}};
    *LIST_ADD(&model.pool, snapshot->sites) = live;
    return live;
}

/* In which no pattern holds. */
static inline struct contents *noise(uint64_t site, uint64_t size)
{
    struct live_site *live = listed(site, size);
    live->read_bytes = MIB(size);
    struct contents *contents = POOL_NEW(&model.pool, struct contents);
    *contents = (struct contents){snapshot,
                                  snapshot->time_ms,
                                  live->object,
                                  site,
                                  .total = live->total,
                                  .item = site,
                                  .figures = {CONTENT_INTEGER, 4}};
    *LIST_ADD(&model.pool, snapshot->contents) = contents;
    *LIST_ADD(&model.pool, process->scan->contents) = contents;
    return contents;
}

static inline struct contents *zeros(uint64_t site, uint64_t size)
{
    struct contents *contents = noise(site, size);
    contents->zero = contents->total;
    return contents;
}

static inline struct contents *integers(uint64_t site, uint64_t size, int64_t maximum)
{
    struct contents *contents = noise(site, size);
    struct width_figures *width = POOL_NEW(&model.pool, struct width_figures);
    *width = (struct width_figures){4, MIB(size) / 4, .maximum = maximum};
    contents->figures.widths[2] = width;
    return contents;
}

static inline struct contents *copy_of(uint64_t original, uint64_t site, uint64_t size)
{
    struct contents *contents = noise(site, size);
    contents->copies = contents->total;
    contents->original_item = original;
    return contents;
}

static inline const struct verdict *conclude(void)
{
    names_apply(&model, false);
    report = report_build(&model, (struct report_options){0});
    return report->verdict;
}

static inline bool is(const char *got, const char *expected, const char *what)
{
    bool passed = ok(!strcmp(got, expected), "%s", what);
    if (!passed)
        fprintf(stderr, "# %s: got '%s', expected '%s'\n", what, got, expected);
    return passed;
}

/* Concludes, and compares with "narrow 48, zero 8". */
static inline void finds(const char *expected, const char *what)
{
    conclude();
    const char *got = "";
    LIST_EACH (site, report->memory->findings)
        got = pool_format(&model.pool, "%s%s%s %.4g", got, *got ? ", " : "",
                          patterns_name((*site)->shown->claim.pattern),
                          (double)(*site)->savable_bytes / (double)MIB(1));
    is(got, expected, what);
}

static inline bool advises(const char *words)
{
    return report->memory->findings.count &&
           strstr(report->memory->findings.items[0]->advice.change, words);
}

static inline void falls_by(uint64_t size, const char *what)
{
    is(phrase_size(conclude()->peak_savable_bytes).text, phrase_size(MIB(size)).text, what);
}

static inline bool has_caveat(const char *code, const char *words)
{
    LIST_EACH (caveat, report->verdict->caveats)
        if (!strcmp(caveat->code, code) && strstr(caveat->text, words))
            return true;
    return false;
}

#endif
