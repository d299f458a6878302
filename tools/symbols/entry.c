#include "symbols/entry.h"

#include <stddef.h>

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
