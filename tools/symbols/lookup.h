/* The addresses that are looked up in one binary. They are sorted, so that a single pass over its
 * symbols or its debug information answers for all of them. */
#ifndef REDSPY_SYMBOLS_LOOKUP_H
#define REDSPY_SYMBOLS_LOOKUP_H

#include "profile/model.h"
#include "symbols/image.h"

struct target {
    uint64_t offset;
    struct location *location; /* one of these two */
    struct variable *variable;
    const char *symbol; /* a function symbol that covers it */
    uint64_t symbol_start;
    LIST(Dwarf_Die) scopes; /* its function, then those inlined there, outermost first */
    bool done, is_followed;
};

typedef LIST(struct target) target_list;

struct lookup {
    struct model *model;
    struct pool pool; /* lasts as long as the image */
    struct image image;
    target_list code, data;
    struct table types;                       /* described so far, by their entry */
    struct table scope_calls, function_calls; /* found so far, by entry and by address */
    struct table *imports;                    /* symbols by their slot; NULL until they are read */
    struct catalog *catalog;                  /* symbols/catalog.h; likewise */
};

/* Those of the targets from `start` up to `end`, as a view. */
target_list lookup_range(target_list targets, uint64_t start, uint64_t end);

/* A string from a binary, as the model keeps it. */
const char *lookup_keep(struct lookup *lookup, const char *text);

/* Sets the symbols of code targets. */
void lookup_symbols(struct lookup *lookup);

/* That of any instruction, or NULL. It is slow for one that is no target. */
const char *lookup_symbol_at(const struct lookup *lookup, uint64_t offset);

#endif
