#include "symbols/places.h"

struct gathering {
    struct pool *pool;
    place_list places;
    uint64_t start, end;
    struct place frame; /* the function's frame base */
    bool has_frame;
};

static bool read_address(Dwarf_Attribute *attribute, Dwarf_Op *operation, Dwarf_Addr *address)
{
    Dwarf_Attribute indexed;
    *address = operation->number;
    if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
        return !dwarf_getlocation_attr(attribute, operation, &indexed) &&
               !dwarf_formaddr(&indexed, address);
    return operation->atom == DW_OP_addr;
}

enum fixed_place places_fixed(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Block block;
    /* libdw keeps each expression that it decodes, and most are of variables in frames. */
    if (!dwarf_attr(variable, DW_AT_location, &attribute) || dwarf_formblock(&attribute, &block) ||
        !block.length || *block.data == DW_OP_fbreg ||
        dwarf_getlocation(&attribute, &operations, &count))
        return FIXED_NOWHERE;
    if (count == 1 && read_address(&attribute, operations, address))
        return FIXED_IN_FILE;
    if (count != 2 || (operations->atom != DW_OP_const8u && operations->atom != DW_OP_const4u))
        return FIXED_NOWHERE;
    *address = operations->number;
    return operations[1].atom == DW_OP_form_tls_address ||
                   operations[1].atom == DW_OP_GNU_push_tls_address
               ? FIXED_IN_THREAD
               : FIXED_NOWHERE;
}

static bool interpret(const struct gathering *gathering, const Dwarf_Op *operations, size_t count,
                      struct place *place)
{
    unsigned atom = count ? operations->atom : 0, next = count > 1 ? operations[1].atom : 0;
    place->kind = next == DW_OP_stack_value ? PLACE_REGISTER : PLACE_MEMORY;
    place->indirect = next == DW_OP_deref;
    place->offset = count ? (int64_t)operations->number : 0;
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg15) {
        place->kind = PLACE_REGISTER;
        place->base = atom - DW_OP_reg0;
        place->offset = 0;
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg15) {
        place->base = atom - DW_OP_breg0;
    } else if (atom == DW_OP_call_frame_cfa) {
        place->base = PLACE_CFA;
        place->offset = 0;
    } else if (atom == DW_OP_fbreg && gathering->has_frame) {
        place->base = gathering->frame.base;
        place->offset += gathering->frame.offset;
    } else {
        return false;
    }
    return count == 1 || (count == 2 && (place->indirect || next == DW_OP_stack_value));
}

static void add_parts(struct gathering *gathering, struct place place, const Dwarf_Op *operations,
                      size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && operations[end].atom != DW_OP_piece)
            end++;
        place.part_bytes = end < count ? operations[end].number : 0;
        if (interpret(gathering, operations + first, end - first, &place))
            *LIST_ADD(gathering->pool, gathering->places) = place;
        place.part_offset += place.part_bytes;
    }
}

/* A variable with one location has it wherever its scope is. */
static void add_variable(struct gathering *gathering, Dwarf_Die *variable, Dwarf_Die *scope,
                         unsigned depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end, scope_base;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &attribute))
        return;
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &start, &end,
                                                        &operations, &count)) > 0;) {
        bool everywhere = !start && end == (Dwarf_Addr)-1;
        ptrdiff_t range = 0;
        do {
            if (everywhere && (range = dwarf_ranges(scope, range, &scope_base, &start, &end)) <= 0)
                break;
            if (start < gathering->end && end > gathering->start)
                add_parts(gathering, (struct place){*variable, start, end, .depth = depth},
                          operations, count);
        } while (everywhere);
    }
}

static bool overlaps(const struct gathering *gathering, Dwarf_Die *scope)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(scope, next, &base, &start, &end)) > 0;)
        if (start < gathering->end && end > gathering->start)
            return true;
    return false;
}

static void add_scope(struct gathering *gathering, Dwarf_Die *parent, Dwarf_Die *scope,
                      unsigned depth, int nesting)
{
    Dwarf_Die child;
    ENTRY_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        bool inlined = tag == DW_TAG_inlined_subroutine;
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(gathering, &child, scope, depth);
        if ((!inlined && tag != DW_TAG_lexical_block) || nesting == ENTRY_MAX_DEPTH)
            continue;
        if (overlaps(gathering, &child))
            add_scope(gathering, &child, &child, depth + inlined, nesting + 1);
        else if (!dwarf_hasattr(&child, DW_AT_low_pc) && !dwarf_hasattr(&child, DW_AT_ranges))
            add_scope(gathering, &child, scope, depth + inlined, nesting + 1);
    }
}

place_list places_in_function(struct pool *pool, Dwarf_Die *function, uint64_t start, uint64_t end)
{
    struct gathering gathering = {pool, .start = start, .end = end};
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    gathering.has_frame = dwarf_attr(function, DW_AT_frame_base, &attribute) &&
                          !dwarf_getlocation(&attribute, &operations, &count) && count == 1 &&
                          interpret(&gathering, operations, count, &gathering.frame);
    add_scope(&gathering, function, function, 0, 0);
    return gathering.places;
}
