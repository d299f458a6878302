/* The type of an object by its vtable: C++'s has a symbol, and Rust's an entry. */
#include "examine/walk/walk.h"

#include "symbols/catalog.h"
#include "symbols/demangle.h"

/* A class's own pointer leads past the offset to its top, and its type's information. */
enum { ADDRESS_POINT = 2 * sizeof(void *) };

static void note_vtable(void *argument, const GElf_Sym *symbol, const char *name)
{
    struct walked_module *module = argument;
    uintptr_t address = module->module->bias + symbol->st_value + ADDRESS_POINT;
    if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && !strncmp(name, "_ZTV", strlen("_ZTV")))
        *table_slot(&module->lookup.pool, module->vtables, &address, sizeof address) = (void *)name;
}

static const char *unqualified(const char *name)
{
    const char *last = name;
    int depth = 0;
    for (; *name; name++) {
        depth += (*name == '<' || *name == '(') - (*name == '>' || *name == ')');
        last = !depth && *name == ':' ? name + 1 : last;
    }
    return last;
}

/* Debug information spells some template arguments otherwise, but names a function's class too. */
static bool class_of_function(struct walk *walk, uintptr_t vtable, const char *name,
                              Dwarf_Die *type)
{
    for (uintptr_t slot = vtable; slot < vtable + 4 * sizeof slot; slot += sizeof slot) {
        uintptr_t code = cache_word(&walk->cache, slot);
        struct walked_module *module = walk_module_at(walk, code);
        Dwarf_Die *function =
            module ? catalog_function_at(&module->lookup, code - module->module->bias) : NULL;
        Dwarf_Attribute attribute;
        if (function &&
            dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_object_pointer, &attribute),
                              type) &&
            entry_type(type, type) && !dwarf_peel_type(type, type) && entry_type(type, type) &&
            !dwarf_peel_type(type, type) && dwarf_diename(type) &&
            !strncmp(dwarf_diename(type), name, strcspn(name, "<") + 1))
            return true;
    }
    return false;
}

static struct layout *class_of(struct walk *walk, struct walked_module *module, uintptr_t vtable)
{
    struct lookup *lookup = &module->lookup;
    if (!module->vtables) {
        module->vtables = POOL_NEW(&lookup->pool, struct table);
        image_each_symbol(lookup->image.debug.elf ? lookup->image.debug.elf
                                                  : lookup->image.main.elf,
                          note_vtable, module);
    }
    const char *symbol = table_find(module->vtables, &vtable, sizeof vtable);
    const char *name = symbol ? demangle_symbol(&lookup->pool, symbol) : NULL;
    if (!name || strncmp(name, "vtable for ", strlen("vtable for ")) != 0)
        return NULL;
    name = unqualified(name + strlen("vtable for "));
    Dwarf_Die type, *definition = catalog_definition(lookup, name);
    if (!definition && !class_of_function(walk, vtable, name, &type))
        return NULL;
    return layout_of(&walk->layouts, lookup, definition ? *definition : type);
}

/* The linker may have merged the vtables of several types, which then tell nothing. */
static struct layout *implementor_of(struct walk *walk, struct walked_module *module,
                                     uintptr_t vtable)
{
    const catalog_list *variables = catalog_variables(&module->lookup);
    uint64_t offset = vtable - module->module->bias;
    struct catalog_item *last = catalog_find(variables, offset);
    struct layout *sole = NULL;
    for (size_t i = last ? (size_t)(last - variables->items) + 1 : 0;
         i-- && variables->items[i].start == offset;) {
        Dwarf_Attribute attribute;
        Dwarf_Die type;
        struct layout *layout =
            entry_type(&variables->items[i].entry, &type) &&
                    dwarf_formref_die(dwarf_attr(&type, DW_AT_containing_type, &attribute), &type)
                ? layout_of(&walk->layouts, &module->lookup, type)
                : NULL;
        if (!layout || (sole && layout != sole))
            return NULL;
        sole = layout;
    }
    return sole;
}

static struct layout *type_of(struct walk *walk, uintptr_t vtable, bool of_rust)
{
    static struct layout none;
    struct walked_module *module = vtable % sizeof vtable ? NULL : walk_module_at(walk, vtable);
    if (!module || !module->lookup.image.dwarf)
        return NULL;
    uintptr_t key = vtable + of_rust;
    void **slot = table_slot(&walk->pool, &walk->dynamic_types, &key, sizeof key);
    if (!*slot) {
        struct layout *layout = (of_rust ? implementor_of : class_of)(walk, module, vtable);
        *slot = layout ? layout : &none;
    }
    return *slot == &none ? NULL : *slot;
}

struct layout *vtables_class_at(struct walk *walk, uintptr_t address)
{
    return type_of(walk, cache_word(&walk->cache, address), false);
}

struct layout *vtables_implementor(struct walk *walk, uintptr_t vtable)
{
    return type_of(walk, vtable, true);
}
