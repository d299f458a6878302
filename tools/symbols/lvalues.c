#include "symbols/lvalues.h"

#include <ctype.h>
#include <string.h>

#include "symbols/types.h"

bool lvalues_is_internal(const char *name)
{
    return name[0] == '_' && (isupper((unsigned char)name[1]) || !strncmp(name, "_vptr", 5) ||
                              (name[1] == '_' && !isdigit((unsigned char)name[2])));
}

const char *lvalues_separator(Dwarf_Die *type, bool through_pointer)
{
    enum entry_language language = entry_language(type);
    return language == LANGUAGE_FORTRAN                ? "%"
           : language == LANGUAGE_C && through_pointer ? "->"
                                                       : ".";
}

struct lvalue lvalues_of_variable(Dwarf_Die *variable)
{
    struct lvalue lvalue = {.name = entry_string(variable, DW_AT_name)};
    if (!entry_type(variable, &lvalue.type))
        return (struct lvalue){0};
    if (lvalue.name && lvalues_is_internal(lvalue.name))
        lvalue.name = NULL;
    return lvalue;
}

bool lvalues_follow(struct lvalue pointer, struct lvalue *target)
{
    Dwarf_Die bare;
    if (!pointer.type.addr || dwarf_peel_type(&pointer.type, &bare) != 0 ||
        (types_kind(bare) != DECLARED_POINTER && !types_is_descriptor(&bare)))
        return false;
    *target = (struct lvalue){pointer.name, .is_target = dwarf_tag(&bare) != DW_TAG_reference_type};
    if (!entry_type(&bare, &target->type) || dwarf_peel_type(&target->type, &bare) != 0)
        target->type = (Dwarf_Die){0};
    return true;
}

static bool enter_member(struct pool *pool, struct lvalue *part, Dwarf_Die *record,
                         uint64_t *offset, bool *is_inside)
{
    Dwarf_Die child, type;
    Dwarf_Word start;
    ENTRY_EACH_CHILD (child, record) {
        if (!entry_number(&child, DW_AT_data_member_location, &start) || *offset < start ||
            !entry_type(&child, &type) || *offset - start >= types_size(&type) ||
            types_size(&type) < sizeof(void *))
            continue;
        const char *name = dwarf_diename(&child);
        *is_inside |= name && lvalues_is_internal(name);
        if (name && part->name && !*is_inside) {
            part->name = pool_format(pool, "%s%s%s", part->name,
                                     lvalues_separator(record, part->is_target), name);
            part->is_target = false;
        }
        part->type = type;
        *offset -= start;
        return true;
    }
    return false;
}

static void enter_element(struct pool *pool, struct lvalue *part, uint64_t *offset)
{
    uint64_t size = types_size(&part->type);
    *offset = size ? *offset % size : *offset;
    part->name = part->name ? pool_format(pool, "%s[]", part->name) : NULL;
    part->is_target = false;
}

struct lvalue lvalues_part(struct pool *pool, struct lvalue whole, int64_t offset, bool indexed)
{
    Dwarf_Die bare;
    uint64_t within = (uint64_t)offset;
    bool is_inside = false;
    if (!whole.type.addr || offset < 0 || dwarf_peel_type(&whole.type, &bare) != 0)
        return (struct lvalue){0};
    if (whole.is_target && types_kind(bare) == DECLARED_POINTER) {
        enter_element(pool, &whole, &within);
        indexed = false;
    }
    for (int depth = 0; depth < ENTRY_MAX_DEPTH && !dwarf_peel_type(&whole.type, &bare); depth++) {
        if (dwarf_tag(&bare) == DW_TAG_array_type && !types_is_descriptor(&bare)) {
            if (!entry_type(&bare, &whole.type))
                break;
            enter_element(pool, &whole, &within);
            indexed = false;
        } else if (types_kind(bare) != DECLARED_STRUCT) {
            return within || indexed ? (struct lvalue){0} : whole;
        } else if (!enter_member(pool, &whole, &bare, &within, &is_inside)) {
            break;
        }
    }
    return (struct lvalue){0};
}
