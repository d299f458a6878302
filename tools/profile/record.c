#include "profile/record.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "profile/stored.h"

void record_fail(struct record record, const char *format, ...)
{
    struct phrase *error = &record.reading->error;
    if (error->text[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

static struct record member(struct record record, const char *name)
{
    if (name) {
        record.json = json_object_get(record.json, name);
        record.name = name;
    }
    return record;
}

static bool expect(struct record value, bool holds, const char *what)
{
    if (!value.json)
        record_fail(value, "\"%s\" is missing", value.name);
    else if (!holds)
        record_fail(value, "\"%s\" must be %s", value.name, what);
    return holds;
}

bool record_has(struct record record, const char *name)
{
    json_t *json = member(record, name).json;
    return json && !json_is_null(json);
}

int64_t record_signed(struct record record, const char *name)
{
    struct record value = member(record, name);
    expect(value, json_is_integer(value.json), "a whole number");
    return json_integer_value(value.json);
}

uint64_t record_unsigned(struct record record, const char *name)
{
    int64_t number = record_signed(record, name);
    return expect(member(record, name), number >= 0, "0 or more") ? (uint64_t)number : 0;
}

uint64_t record_at_most(struct record record, const char *name, uint64_t limit)
{
    uint64_t number = record_unsigned(record, name);
    if (number <= limit)
        return number;
    record_fail(record, "\"%s\" must be at most %" PRIu64, member(record, name).name, limit);
    return 0;
}

uint64_t record_optional(struct record record, const char *name)
{
    return record_has(record, name) ? record_unsigned(record, name) : MODEL_UNKNOWN;
}

static const char *borrow_string(struct record value)
{
    return expect(value, json_is_string(value.json), "a string") ? json_string_value(value.json)
                                                                 : "";
}

uint64_t record_hex(struct record record, const char *name)
{
    struct record value = member(record, name);
    const char *text = borrow_string(value);
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    expect(value, length >= 1 && length <= 16 && !text[length], "1 to 16 hexadecimal digits");
    return strtoull(text, NULL, 16);
}

double record_number(struct record record, const char *name)
{
    struct record value = member(record, name);
    expect(value, json_is_number(value.json), "a number");
    return json_number_value(value.json);
}

bool record_bool(struct record record, const char *name)
{
    struct record value = member(record, name);
    expect(value, json_is_boolean(value.json), "true or false");
    return json_is_true(value.json);
}

bool record_flag(struct record record, const char *name)
{
    return record_has(record, name) && record_bool(record, name);
}

const char *record_string(struct record record, const char *name)
{
    return model_string(record.model, borrow_string(member(record, name)));
}

const char *record_optional_string(struct record record, const char *name)
{
    return record_has(record, name) ? record_string(record, name) : NULL;
}

unsigned record_choice(struct record record, const char *name, const char *const *choices)
{
    struct record value = member(record, name);
    const char *text = borrow_string(value);
    for (unsigned i = 0; choices[i]; i++)
        if (!strcmp(text, choices[i]))
            return i;
    record_fail(value, "\"%s\" cannot be \"%.40s\"", value.name, text);
    return 0;
}

struct record record_child(struct record record, const char *name)
{
    struct record value = member(record, name);
    expect(value, json_is_object(value.json), "an object");
    return value;
}

struct record record_list(struct record record, const char *name)
{
    struct record value = member(record, name);
    expect(value, json_is_array(value.json), "a list");
    return value;
}

size_t record_length(struct record list)
{
    return json_array_size(list.json);
}

struct record record_item(struct record list, size_t index)
{
    list.json = json_array_get(list.json, index);
    return list;
}

static void *find_by_id(struct record record, const char *name, const struct table *table)
{
    if (!record_has(record, name))
        return NULL;
    uint64_t id = record_unsigned(record, name);
    void *found = table_find(table, &id, sizeof id);
    if (!found)
        record_fail(record, "%s %" PRIu64 " is not defined on an earlier line", name, id);
    return found;
}

const struct context *record_context(struct record record)
{
    struct context *context = find_by_id(record, "context", &record.reading->contexts);
    if (context)
        context->named = true;
    return context;
}

const struct module *record_module(struct record record)
{
    return find_by_id(record, "module", &record.reading->modules);
}

struct object record_object(struct record record, const char *name)
{
    struct record value = record_child(record, name);
    struct object object = {.kind = record_choice(value, "kind", model_object_kinds)};
    object.bytes = record_optional(value, "bytes");
    object.context = record_context(value);
    if (object.context)
        record.model->contexts.items[object.context->index]->allocates = true;
    object.name = record_optional_string(value, "name");
    object.merged = record_flag(value, "merged");
    if (object.kind != OBJECT_STATIC)
        return object;
    const struct module *module = record_module(value);
    object.variable =
        model_variable(record.model, module ? module->binary : NULL,
                       module ? record_unsigned(value, "offset") : record_optional(value, "offset"),
                       record_optional_string(value, "symbol"));
    if (module)
        stored_expect(record, (struct missing_symbol){module->id, .variable = object.variable});
    return object;
}
