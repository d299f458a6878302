/* Parts of variables, as the source would write them. */
#ifndef REDSPY_SYMBOLS_LVALUES_H
#define REDSPY_SYMBOLS_LVALUES_H

#include "base/pool.h"
#include "symbols/entry.h"

/* Without a type's `addr`, it is nothing. */
struct lvalue {
    const char *name; /* NULL if the user did not name it */
    Dwarf_Die type;
    bool is_target; /* it is what `name` points to */
};

/* A variable or a parameter. */
struct lvalue lvalues_of_variable(Dwarf_Die *variable);

/* What a pointer, a reference or an array's descriptor leads to. Void has no type, but a name. */
bool lvalues_follow(struct lvalue pointer, struct lvalue *target);

/* The innermost part that starts at an offset, or nothing. `indexed`: an index is added to it. */
struct lvalue lvalues_part(struct pool *pool, struct lvalue whole, int64_t offset, bool indexed);

/* Whether a member's name is that of a library's insides. */
bool lvalues_is_internal(const char *name);

/* What stands between an object and its member in the language of a type. */
const char *lvalues_separator(Dwarf_Die *type, bool through_pointer);

#endif
