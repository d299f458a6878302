/* Attributes of DWARF entries, followed through declarations and abstract origins. */
#ifndef REDSPY_SYMBOLS_ENTRY_H
#define REDSPY_SYMBOLS_ENTRY_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* No well-formed entry nests or refers this deep. */
enum { ENTRY_MAX_DEPTH = 512 };

bool entry_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number);
const char *entry_string(Dwarf_Die *entry, unsigned name);
const char *entry_linkage_name(Dwarf_Die *entry);
/* The name may be NULL. */
bool entry_name_starts_with(const char *name, const char *prefix);

/* For DW_AT_decl_file or DW_AT_call_file. It may be relative to the unit's folder. */
const char *entry_file(Dwarf_Die *entry, unsigned name);
/* `type` may be `entry`. False for void. */
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

/* C stands for C++, and for any other. */
enum entry_language { LANGUAGE_C, LANGUAGE_FORTRAN, LANGUAGE_RUST };
enum entry_language entry_language(Dwarf_Die *entry);

/* A template's type argument, counting from 0. */
bool entry_template_argument(Dwarf_Die *entry, unsigned index, Dwarf_Die *type);

#define ENTRY_EACH_CHILD(child, parent)                                                            \
    for (int more_##child = dwarf_child(parent, &(child)); more_##child == 0;                      \
         more_##child = dwarf_siblingof(&(child), &(child)))

/* Returns whether the entry's children are to be visited too. */
typedef bool entry_visitor(void *argument, Dwarf_Die *entry, int parent_tag);

void entry_visit_tree(Dwarf_Die *parent, entry_visitor *visit, void *argument);

#endif
