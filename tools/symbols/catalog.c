#include "symbols/catalog.h"

#include <string.h>

#include "symbols/places.h"

/* Of one name. */
struct definitions {
    LIST(Dwarf_Die) entries;
    bool are_compared, differ;
};

struct catalog {
    catalog_list units, variables, thread_variables, commons;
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
            *LIST_ADD(pool, *list) = (struct catalog_item){start, end, .entry = entry};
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

struct gathering {
    struct pool *pool;
    catalog_list *functions;
};

static bool add_function(void *argument, Dwarf_Die *entry, int parent_tag)
{
    struct gathering *gathering = argument;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram)
        add_ranges(gathering->pool, gathering->functions, entry, *entry);
    return is_scope(entry, tag) || (is_record(tag) && (parent_tag == DW_TAG_subprogram ||
                                                       parent_tag == DW_TAG_lexical_block));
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
        entry_visit_tree(&unit->entry, add_function, &(struct gathering){&lookup->pool, functions});
        LIST_SORT(*functions, compare_items);
    }
    struct catalog_item *function = catalog_find(functions, offset);
    return function && offset < function->end ? &function->entry : NULL;
}

struct indexing {
    struct lookup *lookup;
    bool has_nested_types;
};

static bool add_datum(void *argument, Dwarf_Die *entry, int parent_tag)
{
    const struct indexing *indexing = argument;
    struct lookup *lookup = indexing->lookup;
    struct catalog *catalog = lookup->catalog;
    Dwarf_Addr address;
    int tag = dwarf_tag(entry);
    const char *name =
        is_record(tag) && dwarf_hasattr(entry, DW_AT_byte_size) ? dwarf_diename(entry) : NULL;
    if (name) {
        void **slot = table_slot(&lookup->pool, &catalog->definitions, name, strlen(name));
        struct definitions *known = *slot =
            *slot ? *slot : POOL_NEW(&lookup->pool, struct definitions);
        *LIST_ADD(&lookup->pool, known->entries) = *entry;
    }
    if (tag == DW_TAG_common_block)
        *LIST_ADD(&lookup->pool, catalog->commons) = (struct catalog_item){.entry = *entry};
    enum fixed_place place = tag == DW_TAG_variable ? places_fixed(entry, &address) : FIXED_NOWHERE;
    if (place == FIXED_IN_THREAD)
        *LIST_ADD(&lookup->pool, catalog->thread_variables) =
            (struct catalog_item){address, .entry = *entry};
    else if (place == FIXED_IN_FILE && address > 1)
        *LIST_ADD(&lookup->pool, catalog->variables) =
            (struct catalog_item){address, 0, *entry, parent_tag == DW_TAG_common_block};
    /* Templates are most of a C++ unit, and their nested types have common names. */
    return name ? indexing->has_nested_types && !strchr(name, '<') : is_scope(entry, tag);
}

/* Rust's own library is most of a program's entries, but has none of its data. */
static bool is_of_rust_library(Dwarf_Die *unit)
{
    const char *folder = entry_string(unit, DW_AT_comp_dir);
    return folder && !strncmp(folder, "/rustc/", strlen("/rustc/"));
}

static bool is_of_c(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

struct symbols {
    struct pool *pool;
    struct table addresses; /* by name */
};

static void add_symbol(void *argument, const GElf_Sym *symbol, const char *name)
{
    struct symbols *symbols = argument;
    if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && GELF_ST_BIND(symbol->st_info) != STB_LOCAL)
        *table_slot(symbols->pool, &symbols->addresses, name, strlen(name)) =
            (void *)symbol->st_value;
}

/* By their symbols: where gfortran has inlined a procedure, their variables have no place. */
static void place_commons(struct lookup *lookup, catalog_list *commons)
{
    struct symbols symbols = {.pool = &lookup->pool};
    if (commons->count) {
        image_each_symbol(lookup->image.main.elf, add_symbol, &symbols);
        image_each_symbol(lookup->image.debug.elf, add_symbol, &symbols);
    }
    LIST_EACH (common, *commons) {
        const char *name = entry_linkage_name(&common->entry);
        name = name ? name : dwarf_diename(&common->entry);
        common->start = name ? (uintptr_t)table_find(&symbols.addresses, name, strlen(name)) : 0;
    }
    LIST_SORT(*commons, compare_items);
}

const catalog_list *catalog_variables(struct lookup *lookup)
{
    struct catalog *catalog = catalog_of(lookup);
    Dwarf *files[] = {lookup->image.dwarf, lookup->image.shared_dwarf};
    Dwarf_Die root, contents;
    for (size_t i = 0; i < COUNT_OF(files) && !catalog->has_data; i++)
        for (Dwarf_CU *handle = NULL; next_unit(files[i], &handle, &root, &contents);)
            if (!is_of_rust_library(&root))
                entry_visit_tree(&contents, add_datum,
                                 &(struct indexing){lookup, !is_of_c(&contents)});
    if (!catalog->has_data) {
        LIST_SORT(catalog->variables, compare_items);
        place_commons(lookup, &catalog->commons);
    }
    catalog->has_data = true;
    return &catalog->variables;
}

const catalog_list *catalog_thread_variables(struct lookup *lookup)
{
    catalog_variables(lookup);
    return &lookup->catalog->thread_variables;
}

const catalog_list *catalog_commons(struct lookup *lookup)
{
    catalog_variables(lookup);
    return &lookup->catalog->commons;
}

const char *catalog_common_name(struct pool *pool, struct catalog_item *common)
{
    const char *name = dwarf_diename(&common->entry);
    return pool_format(pool, "common /%s/", name && strcmp(name, "__BLNK__") != 0 ? name : "");
}

Dwarf_Die *catalog_definition(struct lookup *lookup, const char *name)
{
    catalog_variables(lookup);
    struct definitions *found = table_find(&lookup->catalog->definitions, name, strlen(name));
    if (!found)
        return NULL;
    Dwarf_Die *first = found->entries.items;
    for (size_t i = 1; i < found->entries.count && !found->are_compared; i++) {
        int line = 0, first_line = 0;
        dwarf_decl_line(first + i, &line);
        dwarf_decl_line(first, &first_line);
        found->differ |= line != first_line || dwarf_bytesize(first + i) != dwarf_bytesize(first);
    }
    found->are_compared = true;
    return found->differ ? NULL : first;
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
