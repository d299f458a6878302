/* A binary's functions, static variables and definitions of types. Each is indexed on first use. */
#ifndef REDSPY_SYMBOLS_CATALOG_H
#define REDSPY_SYMBOLS_CATALOG_H

#include "symbols/lookup.h"

struct catalog_item {
    uint64_t start, end; /* in the file; a variable's end is not given */
    Dwarf_Die entry;
    bool is_in_common; /* a variable of a Fortran common block */
};

typedef LIST(struct catalog_item) catalog_list;

/* The function, and not one inlined there, that has an instruction; or NULL. */
Dwarf_Die *catalog_function_at(struct lookup *lookup, uint64_t offset);

/* By address. */
const catalog_list *catalog_variables(struct lookup *lookup);

/* Thread-local ones, each starting at its offset in the binary's block of them. */
const catalog_list *catalog_thread_variables(struct lookup *lookup);

/* Each declaration of a Fortran common block, by address; and what Fortran calls one. */
const catalog_list *catalog_commons(struct lookup *lookup);
const char *catalog_common_name(struct pool *pool, struct catalog_item *common);

/* The last of a list that starts at or before the offset, or NULL. */
struct catalog_item *catalog_find(const catalog_list *list, uint64_t offset);

/* The struct, class or union of that unqualified name. NULL if there is none, or several differ. */
Dwarf_Die *catalog_definition(struct lookup *lookup, const char *name);

/* The unwinding rules at an instruction, from malloc; or NULL. */
Dwarf_Frame *catalog_frame_at(struct lookup *lookup, uint64_t offset);

#endif
