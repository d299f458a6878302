#include "objects/object.h"

#include "objects/tracking.h"

struct object object_of_block(const struct block *block)
{
    return (struct object){.kind = block->kind == BLOCK_HEAP ? OBJECT_HEAP : OBJECT_MAPPED,
                           .start = block->start,
                           .bytes = block->bytes,
                           .context = block->context};
}

static struct object object_of_static(const struct module *module,
                                      const struct static_variable *variable)
{
    return (struct object){.kind = OBJECT_STATIC,
                           .start = variable->start,
                           .bytes = variable->bytes,
                           .module = module,
                           .symbol = variable->name};
}

struct object object_at(uintptr_t address)
{
    /* Variables first: a library may lie where a stale record says that a block is. */
    const struct module *module = module_at(address);
    const struct static_variable *variable = module ? statics_find(module, address) : NULL;
    if (variable)
        return object_of_static(module, variable);
    struct block block;
    if (!module && tracking_find_holder(address, &block))
        return object_of_block(&block);
    return (struct object){.kind = OBJECT_UNKNOWN};
}

void object_describe(struct record *record, const struct object *object)
{
    static const char *const kinds[] = {"unknown", "heap", "mapped", "static"};
    record_open_object(record, "object");
    record_text(record, "kind", kinds[object->kind]);
    if (object->kind == OBJECT_UNKNOWN)
        record_null(record, "bytes");
    else
        record_count(record, "bytes", object->bytes);
    context_describe(record, object->context);
    record_text(record, "symbol", object->symbol);
    module_describe(record, object->module);
    record_id(record, "offset", object->module ? object->start - object->module->bias : 0);
    if (object->name)
        record_text(record, "name", object->name);
    if (object->merged)
        record_bool(record, "merged", true);
    record_close_object(record);
}
