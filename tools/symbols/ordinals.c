#include "symbols/ordinals.h"

#include <string.h>

#include "symbols/calls.h"
#include "symbols/demangle.h"
#include "symbols/entry.h"

/* A call in DWARF: one that was inlined, or else one of the call sites of optimized code. */
struct described_call {
    Dwarf_Die entry;
    const char *callee;
    Dwarf_Addr returns_to; /* 0 if it was inlined */
};

typedef LIST(struct described_call) described_calls;

static const char *name_of(Dwarf_Die *function)
{
    const char *linkage = entry_linkage_name(function);
    return linkage ? linkage : entry_string(function, DW_AT_name);
}

static struct described_call describe(Dwarf_Die *entry)
{
    struct described_call call = {.entry = *entry};
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (dwarf_formref_die(dwarf_attr(entry, DW_AT_call_origin, &attribute), &origin) ||
        dwarf_formref_die(dwarf_attr(entry, DW_AT_abstract_origin, &attribute), &origin))
        call.callee = name_of(&origin);
    if (dwarf_tag(entry) != DW_TAG_inlined_subroutine &&
        dwarf_formaddr(dwarf_attr(entry, DW_AT_call_return_pc, &attribute), &call.returns_to) &&
        dwarf_lowpc(entry, &call.returns_to))
        call.callee = NULL;
    return call;
}

static void gather(struct pool *pool, described_calls *calls, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    ENTRY_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block && depth < ENTRY_MAX_DEPTH)
            gather(pool, calls, &child, depth + 1);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_call_site &&
            tag != DW_TAG_GNU_call_site)
            continue;
        struct described_call call = describe(&child);
        if (call.callee)
            *LIST_ADD(pool, *calls) = call;
    }
}

/* The order of the source survives more changes than that of the code. */
static Dwarf_Word line_of(struct described_call *call, Dwarf_Die *unit)
{
    Dwarf_Word inlined_at = 0;
    int line = 0;
    if (call->returns_to)
        dwarf_lineno(dwarf_getsrc_die(unit, call->returns_to - 1), &line);
    else
        entry_number(&call->entry, DW_AT_call_line, &inlined_at);
    return inlined_at + (Dwarf_Word)line;
}

static unsigned rank(described_calls calls, struct described_call *call, Dwarf_Die *unit)
{
    unsigned ordinal = 0;
    Dwarf_Word line = line_of(call, unit);
    LIST_EACH (other, calls) {
        if (strcmp(other->callee, call->callee) != 0)
            continue;
        int order = ORDER(line_of(other, unit), line);
        if (!order)
            order = ORDER(other->returns_to, call->returns_to);
        ordinal += order ? order < 0 : other < call;
    }
    return ordinal;
}

/* Kept, since many targets lie in the same few large functions. */
static described_calls calls_in(struct lookup *lookup, Dwarf_Die *scope)
{
    void **slot = table_slot(&lookup->pool, &lookup->scope_calls, &scope->addr, sizeof scope->addr);
    if (!*slot) {
        *slot = POOL_NEW(&lookup->pool, described_calls);
        gather(&lookup->pool, *slot, scope, 0);
    }
    return *(described_calls *)*slot;
}

static const char *keep_name(struct lookup *lookup, const char *symbol)
{
    const char *name = demangle_symbol(&lookup->pool, symbol);
    return lookup_keep(lookup, name ? name : demangle_trim(&lookup->pool, symbol));
}

struct call_place ordinals_of_call(struct lookup *lookup, const struct target *target,
                                   Dwarf_Die *unit, size_t depth)
{
    bool inlined = depth + 1 < target->scopes.count;
    described_calls calls = {0};
    if (depth < target->scopes.count)
        calls = calls_in(lookup, &target->scopes.items[depth]);
    LIST_EACH (call, calls)
        if (inlined ? call->entry.addr == target->scopes.items[depth + 1].addr
                    : call->returns_to == target->offset + 1)
            return (struct call_place){.ordinal = rank(calls, call, unit),
                                       .callee = inlined ? NULL : keep_name(lookup, call->callee)};
    if (inlined || !target->symbol)
        return (struct call_place){0};
    struct call_place place = calls_place(lookup, target);
    place.callee = keep_name(lookup, place.callee);
    place.part = lookup_keep(lookup, strchr(target->symbol, '.'));
    return place;
}

static unsigned count_namesakes(Elf *elf, const struct variable *variable)
{
    size_t length = strcspn(variable->symbol, ".");
    unsigned count = 0;
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_value >= variable->offset)
                continue;
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            count += name && !strncmp(name, variable->symbol, length) &&
                     (!name[length] || name[length] == '.');
        }
    }
    return count;
}

unsigned ordinals_of_variable(const struct lookup *lookup, const struct variable *variable)
{
    if (!variable->symbol)
        return 0;
    unsigned count = count_namesakes(lookup->image.main.elf, variable);
    return count ? count : count_namesakes(lookup->image.debug.elf, variable);
}
