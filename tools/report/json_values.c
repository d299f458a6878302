#include "report/json_values.h"

#include <math.h>

#include "base/phrase.h"

json_t *json_of_count(uint64_t count)
{
    if (count == MODEL_UNKNOWN)
        return json_null();
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *json_of_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_of_text(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    if (json)
        return json;
    struct pool pool = {0};
    json = json_string(phrase_as_utf8(&pool, text));
    pool_release(&pool);
    return json;
}

static json_t *json_of_line(unsigned line)
{
    return line ? json_integer(line) : json_null();
}

static json_t *json_of_frame(const struct frame *frame)
{
    bool is_nowhere = frame->python || (frame->fake && !frame->binary);
    return json_pack(
        "{ss? ss? so ss? so sb sb ss}", "function", frame->function, "file", frame->file, "line",
        json_of_line(frame->line), "module", frame->binary ? frame->binary->path : NULL, "offset",
        json_of_count(is_nowhere ? MODEL_UNKNOWN : frame->offset), "inlined", frame->inlined,
        "fake", frame->fake, "kind", frame->python ? "python" : "native");
}

void json_document_release(struct json_document *document)
{
    json_decref(document->stacks);
    pool_release(&document->pool);
}

static json_t *json_of_stack(const struct context *context)
{
    json_t *frames = json_array();
    LIST_EACH (frame, context->stack)
        json_array_append_new(frames, json_of_frame(frame));
    return frames;
}

/*
 * Thousands of processes repeat the same few contexts, which would otherwise be most of a report.
 */
json_t *json_of_context(struct json_document *document, const struct context *context)
{
    if (document->indexes_contexts)
        return json_of_count(context ? context->index : MODEL_UNKNOWN);
    if (!context)
        return json_array();
    if (!document->stacks)
        document->stacks = json_array();
    uintptr_t key = (uintptr_t)context;
    void **slot = table_slot(&document->pool, &document->stacks_by_context, &key, sizeof key);
    if (!*slot) {
        *slot = json_of_stack(context);
        json_array_append_new(document->stacks, *slot);
    }
    return json_incref(*slot);
}

json_t *json_of_object(struct json_document *document, const struct object *object)
{
    const struct variable *variable = object->variable ? object->variable : &(struct variable){0};

    return json_pack("{ss ss? so so ss? ss? so ss* so*}", "kind", model_object_kinds[object->kind],
                     "symbol", variable->name, "bytes", json_of_count(object->bytes), "context",
                     model_is_known_by_size(object) ? json_null()
                                                    : json_of_context(document, object->context),
                     "module", variable->binary ? variable->binary->path : NULL, "file",
                     variable->file, "line", json_of_line(variable->line), "name", object->name,
                     "merged", object->merged ? json_true() : NULL);
}

json_t *json_of_strings(const char *const *strings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(strings[i]));
    return list;
}
