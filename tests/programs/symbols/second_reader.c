/* Reads DWARF 5 with libdwarf, which shares no code with the libdw that redspy uses.
 *   second_reader FILE code OFFSET   prints "function line" for each frame there, leaf first
 *   second_reader FILE data NAME     prints a variable's line, and its element's name and size */
#include <fcntl.h>
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOUND(call) ((call) == DW_DLV_OK)

/* Newer versions take no access mode. */
#ifdef DW_DLC_READ
#define FOR_READING(file) file, DW_DLC_READ
#else
#define FOR_READING(file) file
#endif

static Dwarf_Debug debug;
static Dwarf_Error error;

static Dwarf_Half tag_of(Dwarf_Die entry)
{
    Dwarf_Half tag = 0;
    dwarf_tag(entry, &tag, &error);
    return tag;
}

static Dwarf_Unsigned number(Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    Dwarf_Unsigned value = 0;
    if (FOUND(dwarf_attr(entry, name, &attribute, &error)))
        dwarf_formudata(attribute, &value, &error);
    return value;
}

static Dwarf_Die follow(Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    Dwarf_Off offset;
    Dwarf_Die target = NULL;
    if (FOUND(dwarf_attr(entry, name, &attribute, &error)) &&
        FOUND(dwarf_global_formref(attribute, &offset, &error)))
        dwarf_offdie_b(debug, offset, true, &target, &error);
    return target;
}

static const char *name_of(Dwarf_Die entry)
{
    char *name;
    for (; entry; entry = follow(entry, DW_AT_abstract_origin))
        if (FOUND(dwarf_diename(entry, &name, &error)))
            return name;
    return "";
}

static bool ranges_cover(Dwarf_Attribute ranges, Dwarf_Addr address)
{
    Dwarf_Half form = 0;
    Dwarf_Unsigned value = 0, count = 0, unused, low, high;
    Dwarf_Rnglists_Head head = NULL;
    dwarf_whatform(ranges, &form, &error);
    if (form == DW_FORM_rnglistx)
        dwarf_formudata(ranges, &value, &error);
    else
        dwarf_global_formref(ranges, &value, &error);
    dwarf_rnglists_get_rle_head(ranges, form, value, &head, &count, &unused, &error);
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned length, code;
        Dwarf_Bool unavailable;
        if (FOUND(dwarf_get_rnglists_entry_fields_a(head, i, &length, &code, &unused, &unused,
                                                    &unavailable, &low, &high, &error)) &&
            code != DW_RLE_end_of_list && code != DW_RLE_base_address &&
            code != DW_RLE_base_addressx && low <= address && address < high)
            return true;
    }
    return false;
}

static bool covers(Dwarf_Die entry, Dwarf_Addr address)
{
    Dwarf_Attribute ranges;
    Dwarf_Addr low, high;
    Dwarf_Half form;
    enum Dwarf_Form_Class class;
    if (FOUND(dwarf_attr(entry, DW_AT_ranges, &ranges, &error)))
        return ranges_cover(ranges, address);
    return FOUND(dwarf_lowpc(entry, &low, &error)) &&
           FOUND(dwarf_highpc_b(entry, &high, &form, &class, &error)) && low <= address &&
           address < (class == DW_FORM_CLASS_CONSTANT ? low + high : high);
}

static Dwarf_Unsigned line_at(Dwarf_Die unit, Dwarf_Addr address)
{
    Dwarf_Unsigned version, line = 0;
    Dwarf_Small tables;
    Dwarf_Line_Context table;
    Dwarf_Line *rows = NULL;
    Dwarf_Signed count = 0;
    if (FOUND(dwarf_srclines_b(unit, &version, &tables, &table, &error)))
        dwarf_srclines_from_linecontext(table, &rows, &count, &error);
    for (Dwarf_Signed i = 0; i + 1 < count; i++) {
        Dwarf_Addr start = 0, end = 0;
        Dwarf_Bool is_last = false;
        dwarf_lineaddr(rows[i], &start, &error);
        dwarf_lineaddr(rows[i + 1], &end, &error);
        dwarf_lineendsequence(rows[i], &is_last, &error);
        if (!is_last && start <= address && address < end)
            dwarf_lineno(rows[i], &line, &error);
    }
    return line;
}

static void print_variable(Dwarf_Die variable)
{
    Dwarf_Die element = follow(variable, DW_AT_type);
    while (tag_of(element) == DW_TAG_array_type)
        element = follow(element, DW_AT_type);
    Dwarf_Die bare = element;
    while (tag_of(bare) == DW_TAG_typedef)
        bare = follow(bare, DW_AT_type);
    printf("%llu %s%s %llu\n", number(variable, DW_AT_decl_line),
           tag_of(element) == DW_TAG_structure_type ? "struct " : "", name_of(element),
           number(bare, DW_AT_byte_size));
}

struct query {
    const char *variable;
    Dwarf_Addr address;
    Dwarf_Unsigned line;
};

/* Children come first, so frames are printed leaf first. */
static void visit(Dwarf_Die entry, struct query *query)
{
    Dwarf_Die child;
    for (int more = dwarf_child(entry, &child, &error); FOUND(more);
         more = dwarf_siblingof_b(debug, child, true, &child, &error))
        visit(child, query);
    Dwarf_Half tag = tag_of(entry);
    if (query->variable) {
        if (tag == DW_TAG_variable && !strcmp(name_of(entry), query->variable))
            print_variable(entry);
    } else if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
               covers(entry, query->address)) {
        printf("%s %llu\n", name_of(entry), query->line);
        query->line = number(entry, DW_AT_call_line);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4 || !FOUND(dwarf_init_b(FOR_READING(open(argv[1], O_RDONLY)), DW_GROUPNUMBER_ANY,
                                         NULL, NULL, &debug, &error)))
        return 2;
    struct query query = {strcmp(argv[2], "data") ? NULL : argv[3], strtoull(argv[3], NULL, 0), 0};
    Dwarf_Unsigned next;
    Dwarf_Half type;
    Dwarf_Die unit;
    while (FOUND(dwarf_next_cu_header_d(debug, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                                        &next, &type, &error)) &&
           FOUND(dwarf_siblingof_b(debug, NULL, true, &unit, &error))) {
        query.line = line_at(unit, query.address);
        visit(unit, &query);
    }
    return 0;
}
