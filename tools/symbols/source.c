/*
 * clang writes no .debug_aranges, so the units are walked: each at most once for all its targets.
 */
#include "symbols/source.h"

#include <fnmatch.h>

#include "symbols/catalog.h"
#include "symbols/demangle.h"
#include "symbols/entry.h"
#include "symbols/ordinals.h"
#include "symbols/types.h"

struct unit {
    struct lookup *lookup;
    Dwarf_Die root;     /* has the ranges and the line table */
    Dwarf_Die contents; /* differs from the root in split DWARF */
    bool is_searched;   /* for functions that the catalog does not have */
};

static const char *full_path(struct unit *unit, const char *file)
{
    const char *folder = entry_string(&unit->root, DW_AT_comp_dir);
    if (file && *file != '/' && folder && *folder == '/')
        file = pool_format(&unit->lookup->pool, "%s/%s", folder, file);
    return lookup_keep(unit->lookup, file);
}

static const char *file_of(struct unit *unit, Dwarf_Die *entry, unsigned name)
{
    return full_path(unit, entry_file(entry, name));
}

static unsigned line_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Word line;
    return entry_number(entry, name, &line) ? (unsigned)line : 0;
}

/* Visits the unfinished code targets in an entry's ranges, and says if there were any. */
static bool each_covered(struct unit *unit, Dwarf_Die *entry,
                         void (*visit)(struct unit *, Dwarf_Die *, struct target *))
{
    bool found = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* The linker moves discarded code to 0 or 1, where it may overlap real code. */
        target_list covered = lookup_range(unit->lookup->code, start, start > 1 ? end : 0);
        LIST_EACH (target, covered) {
            found |= !target->done;
            if (visit && !target->done)
                visit(unit, entry, target);
        }
    }
    return found;
}

static void enter_scope(struct unit *unit, Dwarf_Die *scope, struct target *target)
{
    if (dwarf_tag(scope) == DW_TAG_subprogram)
        target->scopes.count = 0;
    if (target->scopes.count < MODEL_MAX_INLINED)
        *LIST_ADD(&unit->lookup->pool, target->scopes) = *scope;
}

/* Functions may be defined anywhere: in modules, in classes, and in other functions. */
static bool find_scopes(void *unit, Dwarf_Die *entry, int parent_tag)
{
    (void)parent_tag;
    int tag = dwarf_tag(entry);
    bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    return (is_code && each_covered(unit, entry, enter_scope)) || tag != DW_TAG_inlined_subroutine;
}

static void find_function(struct unit *unit, Dwarf_Die *root, struct target *target)
{
    (void)root;
    if (target->scopes.count || unit->is_searched)
        return;
    Dwarf_Die *function = catalog_function_at(unit->lookup, target->offset);
    unit->is_searched = !function || function->cu != unit->contents.cu;
    if (!unit->is_searched)
        find_scopes(unit, function, 0);
    entry_visit_tree(unit->is_searched ? &unit->contents : function, find_scopes, unit);
}

/* gcc gives static functions no linkage name, but their symbol still has the full name. */
static const char *function_name(struct lookup *lookup, Dwarf_Die *scope, const char *symbol)
{
    const char *linkage = scope ? entry_linkage_name(scope) : NULL;
    const char *name = demangle_symbol(&lookup->pool, linkage ? linkage : symbol);
    if (!name && scope)
        name = entry_string(scope, DW_AT_name);
    return lookup_keep(lookup, name ? name : demangle_trim(&lookup->pool, symbol));
}

static void finish_location(struct unit *unit, Dwarf_Die *root, struct target *target)
{
    struct lookup *lookup = unit->lookup;
    struct location *location = target->location;
    struct frame frame = {.binary = location->binary, .offset = location->offset};
    Dwarf_Line *row = dwarf_getsrc_die(root, target->offset);
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0) {
        frame.file = full_path(unit, dwarf_linesrc(row, NULL, NULL));
        frame.line = (unsigned)line;
    }
    location->frames.count = 0;
    for (size_t i = target->scopes.count; i-- > 0;) {
        Dwarf_Die *scope = &target->scopes.items[i];
        frame.inlined = i > 0;
        frame.call = ordinals_of_call(lookup, target, root, i);
        frame.function = function_name(lookup, scope, i ? NULL : target->symbol);
        /* These are the wrappers behind the macros of redspy.h. */
        if (!(i && frame.function && !fnmatch("redspy_*_if_loaded_*", frame.function, 0)))
            *LIST_ADD(&lookup->model->pool, location->frames) = frame;
        frame.file = file_of(unit, scope, DW_AT_call_file);
        frame.line = line_of(scope, DW_AT_call_line);
    }
    if (!target->scopes.count) {
        frame.function = function_name(lookup, NULL, target->symbol);
        frame.call = ordinals_of_call(lookup, target, root, 0);
        *LIST_ADD(&lookup->model->pool, location->frames) = frame;
    }
    target->done = true;
}

static void finish_variable(struct unit *unit, struct catalog_item *item, struct target *target)
{
    Dwarf_Die *entry = &item->entry;
    struct lookup *lookup = unit->lookup;
    struct variable *variable = target->variable;
    const char *name = dwarf_tag(entry) == DW_TAG_common_block
                           ? catalog_common_name(&lookup->pool, item)
                           : entry_string(entry, DW_AT_name);
    /* A C function's static is "table.3" in the symbols, and the number changes between builds. */
    if (name && variable->name == variable->symbol)
        variable->name = lookup_keep(lookup, name);
    variable->file = file_of(unit, entry, DW_AT_decl_file);
    variable->line = line_of(entry, DW_AT_decl_line);
    variable->element = types_of_variable(lookup, entry);
    target->done = true;
}

static void resolve_code(struct unit *unit, Dwarf_CU *handle)
{
    uint8_t type;
    Dwarf_Die split = {0};
    if (!each_covered(unit, &unit->root, NULL) ||
        dwarf_cu_info(handle, NULL, &type, NULL, &split, NULL, NULL, NULL))
        return;
    unit->contents = type == DW_UT_skeleton && split.cu ? split : unit->root;
    if (type == DW_UT_skeleton && !split.cu)
        unit->lookup->image.gap = "has no inlined functions or types: a .dwo file is missing";
    unit->is_searched = false;
    each_covered(unit, &unit->root, find_function);
    each_covered(unit, &unit->root, finish_location);
}

/* A common block's first variable has the address of the whole, but is not it. */
static void resolve_data(struct lookup *lookup, const catalog_list *variables)
{
    LIST_EACH (variable, *variables) {
        struct unit unit = {.lookup = lookup};
        Dwarf_Die skeleton = {0};
        uint8_t type;
        target_list there = lookup_range(lookup->data, variable->start, variable->start + 1);
        if (!there.count || variable->is_in_common ||
            dwarf_cu_info(variable->entry.cu, NULL, &type, &unit.root, &skeleton, NULL, NULL, NULL))
            continue;
        unit.root = type == DW_UT_split_compile && skeleton.addr ? skeleton : unit.root;
        LIST_EACH (target, there)
            if (!target->done)
                finish_variable(&unit, variable, target);
    }
}

void source_resolve(struct lookup *lookup)
{
    struct unit unit = {.lookup = lookup};
    Dwarf *dwarf = lookup->image.dwarf;
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &unit.root, NULL) == 0;)
        resolve_code(&unit, handle);
    if (lookup->data.count) {
        resolve_data(lookup, catalog_variables(lookup));
        resolve_data(lookup, catalog_commons(lookup));
    }
}
