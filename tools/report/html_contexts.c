#include "report/html_contexts.h"

#include <string.h>

#include "report/json_values.h"
#include "report/terminal.h"
#include "symbols/demangle.h"
#include "symbols/source_files.h"

enum { LINES_AROUND = 2 };

struct collector {
    const struct report *report;
    struct source_files files;
    struct pool pool;
    struct table frame_indexes;
    json_t *contexts, *frames, *sources, *changed_sources;
};

static void add_lines(struct collector *collector, const char *file, uint64_t line)
{
    if (!file || !line)
        return;
    const char *since = source_files_changed_since(&collector->files, file);
    if (since)
        json_object_set_new(collector->changed_sources, file, json_string(since));
    uint64_t first = line > LINES_AROUND ? line - LINES_AROUND : 1;
    for (uint64_t number = first; number <= line + LINES_AROUND; number++) {
        const char *text = source_files_line(&collector->files, file, number);
        if (!text)
            continue;
        if (!json_object_get(collector->sources, file))
            json_object_set_new(collector->sources, file, json_object());
        json_object_set_new(json_object_get(collector->sources, file),
                            pool_format(&collector->pool, "%zu", (size_t)number),
                            json_of_text(text));
    }
}

static json_t *json_of_frame(const struct frame *frame)
{
    struct frame address = {.binary = frame->binary, .offset = frame->offset};
    bool by_address = frame->function && frame->binary && !frame->file && !frame->fake;
    struct phrase name =
        frame->function ? demangle_bare(frame->function) : terminal_frame(&address);
    return json_pack(
        "{so* so so so so so sb sb ss}", "address",
        by_address ? json_of_text(terminal_frame(&address).text) : NULL, "name",
        json_of_text(name.text), "function", json_of_text(frame->function), "file",
        json_of_text(frame->file), "line", json_of_count(frame->line ? frame->line : MODEL_UNKNOWN),
        "module", json_of_text(frame->binary ? frame->binary->name : NULL), "inlined",
        frame->inlined, "fake", frame->fake, "kind", frame->python ? "python" : "native");
}

static json_t *index_of_frame(struct collector *collector, const struct frame *frame)
{
    const char *key = pool_format(
        &collector->pool, "%s\n%s\n%u %p %zx %d", frame->function ?: "", frame->file ?: "",
        frame->line, frame->fake ? NULL : (const void *)frame->binary,
        frame->file || frame->fake ? 0 : (size_t)frame->offset, frame->inlined);
    void **slot = table_slot(&collector->pool, &collector->frame_indexes, key, strlen(key));
    if (!*slot) {
        size_t *index = POOL_NEW(&collector->pool, size_t);
        *index = json_array_size(collector->frames);
        *slot = index;
        json_array_append_new(collector->frames, json_of_frame(frame));
        add_lines(collector, frame->file, frame->line);
    }
    return json_of_count(*(size_t *)*slot);
}

static void add_context(struct collector *collector, const struct context *context)
{
    const char *key = pool_format(&collector->pool, "%zu", context->index);
    if (json_object_get(collector->contexts, key))
        return;
    json_t *indexes = json_array();
    LIST_EACH (frame, context->stack)
        if (collector->report->options.raw_names || terminal_is_worth_a_line(context, frame))
            json_array_append_new(indexes, index_of_frame(collector, frame));
    json_object_set_new(collector->contexts, key, indexes);
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as the report's schema */
static void collect(struct collector *collector, json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        collect(collector, json_array_get(json, i));
    if (!json_is_object(json))
        return;
    const json_t *contexts[] = {json_object_get(json, "context"),
                                json_object_get(json, "earlier_context")};
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        if (json_is_integer(contexts[i]))
            add_context(collector,
                        collector->report->model->contexts.items[json_integer_value(contexts[i])]);
    add_lines(collector, json_string_value(json_object_get(json, "file")),
              (uint64_t)json_integer_value(json_object_get(json, "line")));
    for (void *member = json_object_iter(json); member;
         member = json_object_iter_next(json, member))
        collect(collector, json_object_iter_value(member));
}

void html_contexts_add(json_t *json, const struct report *report)
{
    struct collector collector = {.report = report,
                                  .files = source_files_open(report->model),
                                  .contexts = json_object(),
                                  .frames = json_array(),
                                  .sources = json_object(),
                                  .changed_sources = json_object()};
    collect(&collector, json);
    json_object_set_new(json, "contexts", collector.contexts);
    json_object_set_new(json, "frames", collector.frames);
    json_object_set_new(json, "sources", collector.sources);
    json_object_set_new(json, "changed_sources", collector.changed_sources);
    source_files_close(&collector.files);
    pool_release(&collector.pool);
}
