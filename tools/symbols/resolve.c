#include "symbols/resolve.h"

#include "base/progress.h"
#include "symbols/demangle.h"
#include "symbols/destination.h"
#include "symbols/ordinals.h"
#include "symbols/python.h"
#include "symbols/runtime.h"
#include "symbols/source.h"

static int compare_targets(const void *left, const void *right)
{
    return ORDER(((const struct target *)left)->offset, ((const struct target *)right)->offset);
}

/* What was stored with a gap is looked up again, since the debug symbols may have come since.
 * Returns whether anything has never been looked up. */
static bool gather(struct lookup *lookup, const struct binary *binary)
{
    bool anything_new = false;
    LIST_EACH (item, binary->locations) {
        struct location *location = *item;
        anything_new |= !location->resolved;
        if (!location->resolved || binary->gap)
            *LIST_ADD(&lookup->pool, lookup->code) =
                (struct target){.offset = location->offset, .location = location};
    }
    LIST_EACH (item, binary->variables) {
        struct variable *variable = *item;
        anything_new |= !variable->resolved;
        if (!variable->resolved || binary->gap)
            *LIST_ADD(&lookup->pool, lookup->data) =
                (struct target){.offset = variable->offset, .variable = variable};
        const char *name =
            variable->resolved ? NULL : demangle_symbol(&lookup->pool, variable->symbol);
        if (name)
            variable->name = lookup_keep(lookup, name);
    }
    LIST_SORT(lookup->code, compare_targets);
    LIST_SORT(lookup->data, compare_targets);
    return anything_new;
}

static void name_by_symbol(struct lookup *lookup, const struct target *target)
{
    struct location *location = target->location;
    const char *name = demangle_symbol(&lookup->pool, target->symbol);
    *LIST_ADD(&lookup->model->pool, location->frames) = (struct frame){
        .function = lookup_keep(lookup, name ? name : demangle_trim(&lookup->pool, target->symbol)),
        .binary = location->binary,
        .offset = location->offset,
        .call = ordinals_of_call(lookup, target, NULL, 0),
    };
}

static void look_up(struct lookup *lookup, bool came_with_python)
{
    lookup_symbols(lookup);
    if (lookup->image.dwarf)
        source_resolve(lookup);
    destination_resolve(lookup, came_with_python);
    LIST_EACH (target, lookup->code) {
        if (!target->done && target->symbol && !target->location->frames.count)
            name_by_symbol(lookup, target);
        target->location->resolved = true;
    }
    LIST_EACH (target, lookup->data) {
        target->variable->ordinal = ordinals_of_variable(lookup, target->variable);
        target->variable->resolved = true;
    }
}

static void resolve_binary(struct model *model, struct binary *binary,
                           const struct binary *interpreter, bool debuginfod)
{
    struct lookup lookup = {.model = model};
    bool anything_new = gather(&lookup, binary);
    /* Every stack passes through the C library, whose lines help nobody, and decompressing its
     * debug information would take many times as long as all the rest. */
    struct image_wishes wishes = {.dwarf = !runtime_is_libc(binary) &&
                                           !python_needs_no_lines(model, binary),
                                  .debuginfod = debuginfod};
    bool is_file = binary->file_name[0] == '/'; /* the vDSO is not */
    if (is_file && (lookup.code.count || lookup.data.count)) {
        bool opened = image_open(&lookup.image, &lookup.pool, binary, wishes);
        if (opened)
            look_up(&lookup, python_came_with(interpreter, binary));
        if (opened || anything_new)
            binary->gap =
                runtime_is_library(binary) ? NULL : lookup_keep(&lookup, lookup.image.gap);
        image_close(&lookup.image);
    }
    pool_release(&lookup.pool);
}

void resolve_symbols(struct model *model, bool debuginfod)
{
    const struct binary *interpreter = python_interpreter(model);
    for (size_t i = 0; i < model->binaries.count; i++) {
        progress_step("reading symbols", i, model->binaries.count);
        resolve_binary(model, model->binaries.items[i], interpreter, debuginfod);
    }
}
