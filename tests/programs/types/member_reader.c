/* member_reader FILE STRUCT: its size, then each member's name, offset and size, by libdwarf. */
#include <fcntl.h>
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#include <stdio.h>
#include <string.h>

#ifdef DW_DLC_READ
#define FOR_READING(descriptor) descriptor, DW_DLC_READ
#else
#define FOR_READING(descriptor) descriptor
#endif

static Dwarf_Debug debug;

static Dwarf_Unsigned number_of(Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    Dwarf_Unsigned number = 0;
    Dwarf_Error error;
    if (dwarf_attr(entry, name, &attribute, NULL) == DW_DLV_OK &&
        dwarf_formudata(attribute, &number, &error))
        dwarf_formsdata(attribute, (Dwarf_Signed *)&number, NULL);
    return number;
}

static Dwarf_Unsigned size_of(Dwarf_Die entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Off offset;
    Dwarf_Die type, range;
    Dwarf_Unsigned size = number_of(entry, DW_AT_byte_size);
    if (size || dwarf_attr(entry, DW_AT_type, &attribute, NULL) != DW_DLV_OK ||
        dwarf_global_formref(attribute, &offset, NULL) != DW_DLV_OK ||
        dwarf_offdie_b(debug, offset, 1, &type, NULL) != DW_DLV_OK)
        return size;
    return size_of(type) * (dwarf_child(entry, &range, NULL) == DW_DLV_OK
                                ? number_of(range, DW_AT_upper_bound) + 1
                                : 1);
}

int main(int argc, char **argv)
{
    Dwarf_Die entry, member;
    Dwarf_Unsigned next;
    char *name;
    if (argc != 3 ||
        dwarf_init_b(FOR_READING(open(argv[1], O_RDONLY)), DW_GROUPNUMBER_ANY, NULL, NULL, &debug,
                     NULL) ||
        dwarf_next_cu_header_d(debug, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &next,
                               NULL, NULL) ||
        dwarf_siblingof_b(debug, NULL, 1, &entry, NULL))
        return 1;
    for (int end = dwarf_child(entry, &entry, NULL); !end;
         end = dwarf_siblingof_b(debug, entry, 1, &entry, NULL)) {
        Dwarf_Half tag;
        if (dwarf_tag(entry, &tag, NULL) || tag != DW_TAG_structure_type ||
            dwarf_diename(entry, &name, NULL) || strcmp(name, argv[2]) != 0)
            continue;
        printf("%llu\n", size_of(entry));
        for (end = dwarf_child(entry, &member, NULL); !end && !dwarf_diename(member, &name, NULL);
             end = dwarf_siblingof_b(debug, member, 1, &member, NULL))
            printf("%s %llu %llu\n", name, number_of(member, DW_AT_data_member_location),
                   size_of(member));
        return 0;
    }
    return 1;
}
