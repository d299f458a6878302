#include "snapshot/survey.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/message.h"
#include "examine/host.h"
#include "measure/inventory.h"
#include "snapshot/census.h"
#include "snapshot/threads.h"
#include "watch/outside.h"

enum { EFFORT_BLOCKS = 4000000, PATIENCE_MS = 30000 };

struct survey {
    struct examination examination;
    struct outside_extras extras;
    struct subject *subject;
    struct loaded_binaries binaries;
    struct census census;
    struct table modules; /* ours, by the library's ids */
};

static struct survey *survey_of(struct outside_extras *extras)
{
    return (struct survey *)((char *)extras - offsetof(struct survey, extras));
}

static const char *name_site(struct outside_extras *extras, const struct site *site)
{
    struct survey *survey = survey_of(extras);
    return survey->subject->source.heap ? census_name(&survey->census, site) : NULL;
}

/* The library names its modules by paths that may mean nothing outside its container. */
static struct examined_module *module_with_bias(const struct survey *survey, uintptr_t bias)
{
    LIST_EACH (module, survey->examination.modules)
        if (module->bias == bias)
            return module;
    return NULL;
}

static uint64_t module_id_at(struct outside_extras *extras, uintptr_t bias)
{
    const struct examined_module *module = module_with_bias(survey_of(extras), bias);
    return module ? module->id : 0;
}

static context_id step_out(const struct examination *examination, context_id context,
                           struct examined_frame *frame)
{
    struct survey *survey = (struct survey *)examination;
    struct tree_node node = examination->source->read_frame(examination->source, context);
    struct module_place place = remote_place(examination->source, node.point);
    void **module = table_slot(&survey->subject->pool, &survey->modules, &place.module_id,
                               sizeof place.module_id);
    json_t *record =
        *module || !place.module_id ? NULL : remote_place_record(examination->source, &place);
    if (record)
        *module = module_with_bias(survey,
                                   (uintptr_t)json_integer_value(json_object_get(record, "bias")));
    json_decref(record);
    *frame = (struct examined_frame){*module, place.offset};
    return node.parent > TREE_PARTIAL_ROOT ? node.parent : 0;
}

static void examine(struct outside_extras *extras, const struct inventory *inventory, FILE *out)
{
    struct survey *survey = survey_of(extras);
    struct subject *subject = survey->subject;
    struct examination *examination = &survey->examination;
    if (!survey->binaries.have_debug_information && !survey->binaries.have_python)
        return;
    if (subject->is_running)
        threads_read(subject);
    LIST_EACH (thread, subject->threads)
        *LIST_ADD(&examination->model.pool, examination->threads) = *thread;
    host_list_blocks(examination, &(struct source){.read_table = census_read_own},
                     &(struct request){.targets = (uintptr_t)inventory->targets.items,
                                       .sites = (uintptr_t)inventory->sites.items,
                                       .target_count = inventory->targets.count,
                                       .site_count = inventory->sites.count});
    examination->sizes_are_rounded = subject->source.heap;
    LIST_EACH (origin, examination->origins)
        origin->context = subject->source.heap ? 0 : origin->context;
    examination->deadline_ms =
        examination->effort_blocks == UINT64_MAX ? 0 : clock_now_ms() + PATIENCE_MS;
    examination->out = out;
    examination_run(examination);
    LIST_RELEASE(&subject->source, examination->blocks);
}

static void find_blocks(struct survey *survey, bool deep)
{
    struct subject *subject = survey->subject;
    if (survey->binaries.tables && remote_read_tables(&subject->source, survey->binaries.tables))
        return;
    census_take(&survey->census, subject, &survey->binaries, deep);
    if (survey->binaries.tables)
        *LIST_ADD(&subject->pool, subject->notices) =
            "the process has another release of redspy's library, or its scan is off, so blocks "
            "have no calling contexts";
    if (survey->binaries.has_other_malloc || survey->census.blocks.count < 2)
        *LIST_ADD(&subject->pool, subject->notices) =
            "the process does not use glibc's malloc, so its mappings were read as pools; under "
            "'redspy run' its blocks would be known";
}

static const char *add_line(struct pool *pool, const char *lines, json_t *record)
{
    size_t bytes = json_dumpb(record, NULL, 0, JSON_COMPACT);
    char *line = pool_allocate(pool, bytes + 1, 1);
    json_dumpb(record, line, bytes, JSON_COMPACT);
    json_decref(record);
    return pool_format(pool, "%s%s\n", lines, line);
}

const char *survey_take(struct subject *subject, struct survey_request request)
{
    struct pool *pool = &subject->pool;
    struct survey survey = {{.source = &subject->source,
                             .step_out = step_out,
                             .effort_blocks = request.deep ? UINT64_MAX : EFFORT_BLOCKS},
                            {name_site, module_id_at, examine},
                            .subject = subject};
    const char *mismatch = binaries_find(subject, &survey.examination, &survey.binaries);
    if (mismatch)
        message_fail("%s", mismatch);
    find_blocks(&survey, request.deep);
    struct outside_snapshot snapshot = {0};
    if (!subject->source.out_of_memory)
        snapshot =
            outside_take(&subject->source,
                         (struct outside_request){request.label, .tolerance = request.tolerance,
                                                  .exact = request.deep && subject->source.heap,
                                                  .extras = &survey.extras});
    if (subject->source.out_of_memory)
        message_fail("out of memory");

    const char *lines = "";
    LIST_EACH (record, survey.binaries.records)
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
    LIST_RELEASE(&subject->source, survey.binaries.extents);
    LIST_RELEASE(&subject->source, survey.census.blocks);
    model_release(&survey.examination.model);
    return lines;
}
