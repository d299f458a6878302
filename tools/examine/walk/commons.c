/* Fortran's common blocks. One symbol holds each, so it is measured as a record of its variables.
 */
#include "examine/walk/walk.h"
#include "symbols/catalog.h"
#include "symbols/entry.h"
#include "symbols/places.h"

/*
 * NULL if its variables overlap, or one has no fixed size. One without a place comes next, unless
 * it may have been padded, which depends on the compiler's flags.
 */
static struct layout *layout_of_common(struct walk *walk, struct lookup *lookup,
                                       struct catalog_item *common)
{
    struct layout *layout = POOL_NEW(&walk->pool, struct layout);
    *layout = (struct layout){catalog_common_name(&walk->pool, common), common->entry, lookup,
                              DECLARED_STRUCT, .alignment = 1};
    Dwarf_Die child, type;
    Dwarf_Addr address;
    ENTRY_EACH_CHILD (child, &common->entry) {
        struct layout *part =
            entry_type(&child, &type) ? layout_of(&walk->layouts, lookup, type) : NULL;
        if (!part || !dwarf_diename(&child))
            return NULL;
        bool is_placed = places_fixed(&child, &address) == FIXED_IN_FILE;
        uint64_t offset = is_placed ? address - common->start : layout->size;
        if (offset < layout->size || offset >> ADDRESS_BITS ||
            (!is_placed && offset % part->alignment))
            return NULL;
        layout_add_part(&walk->layouts, layout, dwarf_diename(&child), offset, part, false);
        layout->size = offset + part->size;
    }
    return layout;
}

static bool are_alike(const struct layout *a, const struct layout *b)
{
    bool alike = b && a->fields.count == b->fields.count;
    for (size_t i = 0; alike && i < a->fields.count; i++) {
        const struct declared_member *first = &a->fields.items[i].declared,
                                     *second = &b->fields.items[i].declared;
        alike = first->offset == second->offset && first->size == second->size &&
                first->element_size == second->element_size && first->kind == second->kind;
    }
    return alike;
}

/* Each procedure declares it anew, and may see other types in the same bytes. */
void commons_take(struct walk *walk, struct walked_module *module)
{
    const catalog_list *commons = catalog_commons(&module->lookup);
    for (size_t first = 0, end = 1; first < commons->count; first = end++) {
        struct catalog_item *common = &commons->items[first];
        struct walked_block block =
            blocks_untaken_at(&walk->blocks, module->module->bias + common->start);
        struct layout *layout =
            block.state ? layout_of_common(walk, &module->lookup, common) : NULL;
        for (; end < commons->count && commons->items[end].start == common->start; end++)
            if (layout &&
                !are_alike(layout, layout_of_common(walk, &module->lookup, &commons->items[end])))
                layout = NULL;
        if (layout && layout->size == block.bytes)
            walk_take(walk, walk_named_holder(walk, layout->name, layout), &block, block.start, 1);
    }
}
