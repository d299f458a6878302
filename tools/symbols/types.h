/* Declared types, from DWARF. Each lives in the model, and is NULL where it is not known. */
#ifndef REDSPY_SYMBOLS_TYPES_H
#define REDSPY_SYMBOLS_TYPES_H

#include "symbols/lookup.h"

/* A variable's type, less any array dimensions. */
const struct declared_type *types_of_variable(struct lookup *lookup, Dwarf_Die *variable);

/* T, if the function is the one by which std::allocator<T> or std::vector<T> allocates. */
const struct declared_type *types_allocated_by(struct lookup *lookup, Dwarf_Die *function);

#endif
