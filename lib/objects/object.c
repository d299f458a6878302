#include "objects/object.h"

#include <string.h>

#include "base/memory.h"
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

/* glibc unmaps a library before it forgets it, and another thread may get the pages meanwhile. */
static bool is_unmapped(const struct module *module)
{
    char magic[SELFMAG];
    return !module->permanent && (!memory_read(magic, module->start, sizeof magic) ||
                                  memcmp(magic, ELFMAG, sizeof magic) != 0);
}

struct object object_at(uintptr_t address)
{
    /* A library may lie where a stale record says that a block is. */
    const struct module *module = module_at(address);
    struct block block;
    if (tracking_find_holder(address, &block) && (!module || is_unmapped(module)))
        return object_of_block(&block);
    const struct static_variable *variable = module ? statics_find(module, address) : NULL;
    return variable ? object_of_static(module, variable) : (struct object){.kind = OBJECT_UNKNOWN};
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
