#include "snapshot/inspection.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/message.h"
#include "examine/host.h"
#include "examine/targets.h"
#include "measure/inventory.h"
#include "snapshot/foreign_heap.h"
#include "snapshot/threads.h"
#include "watch/outside.h"

enum { EFFORT_BLOCKS = 4000000, PATIENCE_MS = 30000, CACHE_SHARES = 64 };

struct inspection {
    struct examination examination;
    struct outside_extras extras;
    struct subject *subject;
    struct loaded_binaries binaries;
    struct foreign_heap foreign;
};

static struct inspection *inspection_of(struct outside_extras *extras)
{
    return (struct inspection *)((char *)extras - offsetof(struct inspection, extras));
}

static const char *name_site(struct outside_extras *extras, const struct site *site)
{
    struct inspection *inspection = inspection_of(extras);
    return inspection->subject->source.heap ? foreign_heap_name(&inspection->foreign, site) : NULL;
}

/* The library names its modules by paths that may mean nothing outside its container. */
static uint64_t module_id_at(struct outside_extras *extras, uintptr_t bias)
{
    LIST_EACH (module, inspection_of(extras)->examination.modules)
        if (module->bias == bias)
            return module->id;
    return 0;
}

static void examine(struct outside_extras *extras, const struct inventory *inventory, FILE *out)
{
    struct inspection *inspection = inspection_of(extras);
    struct subject *subject = inspection->subject;
    struct examination *examination = &inspection->examination;
    if (!inspection->binaries.have_debug_information && !inspection->binaries.have_python)
        return;
    if (subject->is_running)
        threads_read(subject, examination->effort_blocks == UINT64_MAX);
    LIST_EACH (thread, subject->threads)
        *LIST_ADD(&examination->model.pool, examination->threads) = *thread;
    targets_list(examination, &(struct source){.read_table = foreign_heap_read_own},
                 &(struct request){.targets = (uintptr_t)inventory->targets.items,
                                   .sites = (uintptr_t)inventory->sites.items,
                                   .regions = (uintptr_t)inventory->measure.pages.regions.items,
                                   .target_count = inventory->targets.count,
                                   .site_count = inventory->sites.count,
                                   .region_count = inventory->measure.pages.regions.count});
    examination->sizes_are_rounded = subject->source.heap;
    /* The records of a foreign heap leave out a block's end. */
    LIST_EACH (block, examination->blocks)
        if (subject->source.heap && block->kind == BLOCK_HEAP)
            block->bytes = inspection->foreign.usable_bytes
                               .items[examination->origins.items[block->origin].record.serial];
    examination->deadline_ms =
        examination->effort_blocks == UINT64_MAX ? 0 : clock_now_ms() + PATIENCE_MS;
    examination->out = out;
    examination->cache_bytes =
        examination->effort_blocks == UINT64_MAX ? 0 : 1 + subject->rss_bytes / CACHE_SHARES;
    examination_run(examination);
}

static void find_blocks(struct inspection *inspection, bool deep)
{
    struct subject *subject = inspection->subject;
    if (inspection->binaries.tables &&
        remote_read_tables(&subject->source, inspection->binaries.tables)) {
        subject->source.forked = false; /* there is no parent here to leave anything to */
        return;
    }
    foreign_heap_list(&inspection->foreign, subject, &inspection->binaries, deep);
    if (inspection->binaries.tables)
        *LIST_ADD(&subject->pool, subject->notices) =
            "the process has another release of redspy's library, or its scan is off, so blocks "
            "have no calling contexts";
    if (inspection->binaries.has_other_malloc ||
        (inspection->foreign.blocks.count < 2 && !inspection->foreign.windows.count))
        *LIST_ADD(&subject->pool, subject->notices) =
            "the process does not use glibc's malloc, so its mappings were read as pools; under "
            "'redspy run' its blocks would be known";
}

static const char *add_line(struct pool *pool, const char *lines, json_t *record)
{
    return pool_format(pool, "%s%s\n", lines, subject_line_of(pool, record));
}

const char *inspection_run(struct subject *subject, struct inspection_request request)
{
    struct pool *pool = &subject->pool;
    struct inspection inspection = {{.source = &subject->source,

                                     .effort_blocks = request.deep ? UINT64_MAX : EFFORT_BLOCKS},
                                    {name_site, module_id_at, examine},
                                    .subject = subject};
    host_yield();
    const char *mismatch = binaries_find(subject, &inspection.examination, &inspection.binaries);
    if (mismatch)
        message_fail("%s", mismatch);
    find_blocks(&inspection, request.deep);
    struct outside_snapshot snapshot = {0};
    if (!subject->source.out_of_memory)
        snapshot =
            outside_take(&subject->source,
                         (struct outside_request){request.label, .tolerance = request.tolerance,
                                                  .exact = request.deep && subject->source.heap,
                                                  .extras = &inspection.extras});
    if (subject->source.out_of_memory)
        message_fail("out of memory");

    const char *lines = "";
    LIST_EACH (record, inspection.binaries.records)
        lines = pool_format(pool, "%s%s\n", lines, *record);
    LIST_EACH (notice, subject->notices)
        lines = add_line(
            pool, lines,
            json_pack("{ss ss ss}", "type", "notice", "topic", "subject", "message", *notice));
    if (subject->doubt)
        lines = add_line(pool, lines,
                         json_pack("{ss ss}", "type", "notice", "message", subject->doubt));
    lines = snapshot.lines
                ? pool_format(pool,
                              "%s%s{\"type\":\"end\",\"reason\":\"snapshot\",\"complete\":true}\n",
                              lines, snapshot.lines)
                : NULL;
    free(snapshot.lines);
    LIST_RELEASE(&subject->source, inspection.binaries.extents);
    LIST_RELEASE(&subject->source, inspection.foreign.blocks);
    model_release(&inspection.examination.model);
    return lines;
}
