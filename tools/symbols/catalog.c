#include "symbols/catalog.h"

#include <string.h>

#include "symbols/places.h"

struct definition {
    Dwarf_Die entry;
    bool is_ambiguous;
};

struct catalog {
    catalog_list units, variables;
    struct table functions; /* of each unit */
    struct table definitions;
    bool has_data;
};

static int compare_items(const void *left, const void *right)
{
    return ORDER(((const struct catalog_item *)left)->start,
                 ((const struct catalog_item *)right)->start);
}

struct catalog_item *catalog_find(const catalog_list *list, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &list->items[low - 1] : NULL;
}

/* The linker moves discarded code to 0 or 1. */
static void add_ranges(struct pool *pool, catalog_list *list, Dwarf_Die *holder, Dwarf_Die entry)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(holder, next, &base, &start, &end)) > 0;)
        if (start > 1 && end > start)
            *LIST_ADD(pool, *list) = (struct catalog_item){start, end, entry};
}

/* Gives the next unit's root, and its contents, which differ in split DWARF. */
static bool next_unit(Dwarf *dwarf, Dwarf_CU **handle, Dwarf_Die *root, Dwarf_Die *contents)
{
    uint8_t type;
    if (!dwarf || dwarf_get_units(dwarf, *handle, handle, NULL, &type, root, contents))
        return false;
    if (type != DW_UT_skeleton || !contents->cu)
        *contents = *root;
    return true;
}

static struct catalog *catalog_of(struct lookup *lookup)
{
    if (lookup->catalog)
        return lookup->catalog;
    struct catalog *catalog = lookup->catalog = POOL_NEW(&lookup->pool, struct catalog);
    Dwarf_Die root, contents;
    for (Dwarf_CU *handle = NULL; next_unit(lookup->image.dwarf, &handle, &root, &contents);)
        add_ranges(&lookup->pool, &catalog->units, &root, contents);
    LIST_SORT(catalog->units, compare_items);
    return catalog;
}

static bool is_record(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Only functions that are themselves defined can hold the definitions of others. */
static bool is_scope(Dwarf_Die *entry, int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_common_block ||
           (tag == DW_TAG_subprogram && !dwarf_hasattr(entry, DW_AT_declaration));
}

static void add_functions(struct pool *pool, catalog_list *list, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    int outer = dwarf_tag(parent);
    bool is_local = outer == DW_TAG_subprogram || outer == DW_TAG_lexical_block;
    ENTRY_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_ranges(pool, list, &child, child);
        if ((is_scope(&child, tag) || (is_local && is_record(tag))) && depth < ENTRY_MAX_DEPTH)
            add_functions(pool, list, &child, depth + 1);
    }
}

Dwarf_Die *catalog_function_at(struct lookup *lookup, uint64_t offset)
{
    struct catalog *catalog = catalog_of(lookup);
    struct catalog_item *unit = catalog_find(&catalog->units, offset);
    if (!unit || offset >= unit->end)
        return NULL;
    void **slot = table_slot(&lookup->pool, &catalog->functions, &unit->entry.addr, sizeof(void *));
    catalog_list *functions = *slot;
    if (!functions) {
        *slot = functions = POOL_NEW(&lookup->pool, catalog_list);
        add_functions(&lookup->pool, functions, &unit->entry, 0);
        LIST_SORT(*functions, compare_items);
    }
    struct catalog_item *function = catalog_find(functions, offset);
    return function && offset < function->end ? &function->entry : NULL;
}

static void add_definition(struct lookup *lookup, Dwarf_Die *type, const char *name)
{
    void **slot = table_slot(&lookup->pool, &lookup->catalog->definitions, name, strlen(name));
    struct definition *known = *slot;
    int line = 0, known_line = 0;
    if (!known) {
        *slot = known = POOL_NEW(&lookup->pool, struct definition);
        known->entry = *type;
    }
    dwarf_decl_line(type, &line);
    dwarf_decl_line(&known->entry, &known_line);
    known->is_ambiguous |=
        line != known_line || dwarf_bytesize(type) != dwarf_bytesize(&known->entry);
}

static void add_data(struct lookup *lookup, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    Dwarf_Addr address;
    ENTRY_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        const char *name =
            is_record(tag) && dwarf_hasattr(&child, DW_AT_byte_size) ? dwarf_diename(&child) : NULL;
        if (name)
            add_definition(lookup, &child, name);
        if (tag == DW_TAG_variable && places_static_address(&child, &address) && address > 1)
            *LIST_ADD(&lookup->pool, lookup->catalog->variables) =
                (struct catalog_item){address, 0, child};
        /* Templates are most of a C++ unit, and their nested types have common names. */
        if ((name ? !strchr(name, '<') : is_scope(&child, tag)) && depth < ENTRY_MAX_DEPTH)
            add_data(lookup, &child, depth + 1);
    }
}

const catalog_list *catalog_variables(struct lookup *lookup)
{
    struct catalog *catalog = catalog_of(lookup);
    Dwarf *files[] = {lookup->image.dwarf, lookup->image.shared_dwarf};
    Dwarf_Die root, contents;
    for (size_t i = 0; i < COUNT_OF(files) && !catalog->has_data; i++)
        for (Dwarf_CU *handle = NULL; next_unit(files[i], &handle, &root, &contents);)
            add_data(lookup, &contents, 0);
    if (!catalog->has_data)
        LIST_SORT(catalog->variables, compare_items);
    catalog->has_data = true;
    return &catalog->variables;
}

Dwarf_Die *catalog_definition(struct lookup *lookup, const char *name)
{
    catalog_variables(lookup);
    struct definition *found = table_find(&lookup->catalog->definitions, name, strlen(name));
    return found && !found->is_ambiguous ? &found->entry : NULL;
}

Dwarf_Frame *catalog_frame_at(struct lookup *lookup, uint64_t offset)
{
    struct image *image = &lookup->image;
    Dwarf_Frame *frame = NULL;
    if (!image->unwinding && image->main.elf)
        image->unwinding = dwarf_getcfi_elf(image->main.elf);
    return image->unwinding && !dwarf_cfi_addrframe(image->unwinding, offset, &frame) ? frame
                                                                                      : NULL;
}
