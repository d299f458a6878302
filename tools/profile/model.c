#include "profile/model.h"

#include <string.h>

#include "profile/python.h"

const char *const model_object_kinds[] = {"heap", "mapped", "static", "unknown", NULL};

static void **slot_of(struct model *model, struct table *table, uint64_t first, uint64_t second,
                      uint64_t third)
{
    const uint64_t key[] = {first, second, third};
    return table_slot(&model->pool, table, key, sizeof key);
}

const char *model_string(struct model *model, const char *text)
{
    if (!text)
        return NULL;
    void **slot = table_slot(&model->pool, &model->string_table, text, strlen(text));
    if (!*slot)
        *slot = pool_copy(&model->pool, text);
    return *slot;
}

struct binary *model_binary(struct model *model, const struct binary *identity)
{
    const char *file_name = model_string(model, identity->file_name);
    const char *build_id = model_string(model, identity->build_id);
    void **slot = build_id ? slot_of(model, &model->binary_table, (uintptr_t)file_name,
                                     (uintptr_t)build_id, MODEL_UNKNOWN - 1)
                           : slot_of(model, &model->binary_table, (uintptr_t)file_name,
                                     identity->file_bytes, identity->modified_ns);
    if (!*slot) {
        struct binary *binary = POOL_NEW(&model->pool, struct binary);
        *binary = *identity;
        binary->file_name = file_name;
        binary->build_id = build_id;
        binary->path = model_string(model, identity->path);
        binary->name = basename(binary->path);
        *slot = *LIST_ADD(&model->pool, model->binaries) = binary;
    }
    return *slot;
}

struct location *model_location(struct model *model, struct binary *binary, uint64_t offset)
{
    void **slot = slot_of(model, &model->location_table, (uintptr_t)binary, offset, 0);
    if (!*slot) {
        struct location *location = *slot = POOL_NEW(&model->pool, struct location);
        *location = (struct location){.binary = binary, .offset = offset};
        if (binary)
            *LIST_ADD(&model->pool, binary->locations) = location;
    }
    return *slot;
}

struct location *model_python_location(struct model *model, const char *function, const char *file,
                                       unsigned line)
{
    void **slot =
        slot_of(model, &model->location_table, (uintptr_t)function, line, (uintptr_t)file);
    if (!*slot) {
        struct location *location = *slot = POOL_NEW(&model->pool, struct location);
        location->resolved = true;
        *LIST_ADD(&model->pool, location->frames) =
            (struct frame){function, file, line, .python = true};
    }
    return *slot;
}

struct variable *model_variable(struct model *model, struct binary *binary, uint64_t offset,
                                const char *symbol)
{
    symbol = model_string(model, symbol);
    void **slot =
        slot_of(model, &model->variable_table, (uintptr_t)binary, offset, (uintptr_t)symbol);
    if (!*slot) {
        struct variable *variable = *slot = POOL_NEW(&model->pool, struct variable);
        *variable =
            (struct variable){.binary = binary, .offset = offset, .symbol = symbol, .name = symbol};
        if (binary)
            *LIST_ADD(&model->pool, binary->variables) = variable;
    }
    return *slot;
}

struct context *model_context(struct model *model, const struct context *parent,
                              struct location *location, bool partial)
{
    partial = parent ? parent->partial : partial;
    void **slot =
        slot_of(model, &model->context_table, (uintptr_t)parent, (uintptr_t)location, partial);
    if (!*slot) {
        struct context *context = POOL_NEW(&model->pool, struct context);
        *context = (struct context){.parent = parent,
                                    .location = location,
                                    .partial = partial,
                                    .depth = parent ? parent->depth + 1 : 1,
                                    .index = model->contexts.count};
        *slot = *LIST_ADD(&model->pool, model->contexts) = context;
    }
    return *slot;
}

/* A struct that points to its like, before a round number of bytes, is a slab's header. */
static bool declared_fills(const struct declared_type *element, uint64_t bytes)
{
    enum { PAGE = 4096 };
    size_t length = strlen(element->name);
    bool is_linked = false;
    LIST_EACH (member, element->members)
        is_linked |= !strncmp(member->type_name, element->name, length) &&
                     !strcmp(member->type_name + length, " *");
    return bytes == MODEL_UNKNOWN || bytes == element->size ||
           (bytes % element->size == 0 && !(is_linked && (bytes < PAGE || bytes % PAGE == 0)));
}

const struct declared_type *model_element_type(const struct object *object)
{
    if (object->python)
        return &object->python->element;
    if (object->variable)
        return object->variable->element;
    if (object->typed && object->typed->element)
        return object->typed->element;
    const struct declared_type *element = object->context ? object->context->element : NULL;
    return element && declared_fills(element, object->bytes) ? element : NULL;
}

const char *model_expression(const struct object *object)
{
    if (object->python)
        return object->name;
    if (object->typed && object->typed->name && !object->variable)
        return object->typed->name;
    return object->context ? object->context->expression : NULL;
}

void model_release(struct model *model)
{
    pool_release(&model->pool);
    *model = (struct model){0};
}
