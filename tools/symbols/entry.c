#include "symbols/entry.h"

#include <stddef.h>
#include <string.h>

bool entry_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), number) == 0;
}

const char *entry_string(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

const char *entry_linkage_name(Dwarf_Die *entry)
{
    const char *name = entry_string(entry, DW_AT_linkage_name);
    return name ? name : entry_string(entry, DW_AT_MIPS_linkage_name);
}

bool entry_name_starts_with(const char *name, const char *prefix)
{
    return name && !strncmp(name, prefix, strlen(prefix));
}

/* dwarf_decl_file refuses file 0, which clang uses in DWARF 5, and aborts in a split unit. */
const char *entry_file(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Half version;
    uint8_t kind;
    Dwarf_Die unit, skeleton;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) ||
        dwarf_cu_info(attribute.cu, &version, &kind, &unit, &skeleton, NULL, NULL, NULL) ||
        (index == 0 && version < 5) ||
        dwarf_getsrcfiles(kind == DW_UT_split_compile && skeleton.addr ? &skeleton : &unit, &files,
                          NULL))
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type))
        return false;
    /* With -fdebug-types-section, this is a stub that points to the definition. */
    if (dwarf_attr(type, DW_AT_signature, &attribute))
        return dwarf_formref_die(&attribute, type);
    return true;
}

enum entry_language entry_language(Dwarf_Die *entry)
{
    enum { FORTRAN_18 = 0x2d };
    Dwarf_Die unit;
    switch (dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case FORTRAN_18:
        return LANGUAGE_FORTRAN;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    default:
        return LANGUAGE_C;
    }
}

bool entry_template_argument(Dwarf_Die *entry, unsigned index, Dwarf_Die *type)
{
    Dwarf_Die child;
    ENTRY_EACH_CHILD (child, entry)
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && !index--)
            return entry_type(&child, type);
    return false;
}

/*
 * Returns the null entry that ends the children, or NULL. Only gcc says where a sibling is, and
 * without that libdw would read a subtree again for each level above it.
 */
static char *visit_tree(Dwarf_Die *parent, entry_visitor *visit, void *argument, int depth)
{
    Dwarf_Die child, next = {0};
    int tag = dwarf_tag(parent);
    for (int more = dwarf_child(parent, &child); !more; child = next) {
        char *end = visit(argument, &child, tag) && depth < ENTRY_MAX_DEPTH
                        ? visit_tree(&child, visit, argument, depth + 1)
                        : NULL;
        if (end && dwarf_die_addr_die(dwarf_cu_getdwarf(child.cu), end + 1, &next) &&
            next.cu == child.cu)
            more = dwarf_tag(&next) == DW_TAG_invalid;
        else if ((more = dwarf_siblingof(&child, &next)) < 0)
            return NULL;
    }
    return next.addr;
}

void entry_visit_tree(Dwarf_Die *parent, entry_visitor *visit, void *argument)
{
    visit_tree(parent, visit, argument, 0);
}
