/* Static variables, from each module's symbol table, read when first needed. In a session. */
#ifndef REDSPY_OBJECTS_STATICS_H
#define REDSPY_OBJECTS_STATICS_H

#include "context/modules.h"

struct static_variable {
    uintptr_t start;
    size_t bytes;
    const char *name;
    bool writable; /* in a writable segment, and not made read-only after relocation */
};

struct static_table {
    const struct static_variable *variables; /* by address, one for each; never freed */
    size_t count;
};

/* Those of BLOCK_LARGE_BYTES or more. */
struct static_table statics_large(const struct module *module);

/* The variable that holds an address in this module, or NULL. */
const struct static_variable *statics_find(const struct module *module, uintptr_t address);

#endif
