/* Declared types, from DWARF. Each lives in the model, and is NULL where it is not known. */
#ifndef REDSPY_SYMBOLS_TYPES_H
#define REDSPY_SYMBOLS_TYPES_H

#include "symbols/lookup.h"

/* A variable's type, less any array dimensions. */
const struct declared_type *types_of_variable(struct lookup *lookup, Dwarf_Die *variable);

/* The same for a type. */
const struct declared_type *types_describe(struct lookup *lookup, Dwarf_Die named);

/* Gives T, if the function is one by which std::allocator<T>, Vec<T> or Box<T> allocates. */
bool types_allocated_by(Dwarf_Die *function, Dwarf_Die *type);

const char *types_name(struct pool *pool, Dwarf_Die type);
uint64_t types_size(Dwarf_Die *type);   /* 0 if it is not known */
bool types_is_flexible(Dwarf_Die type); /* a struct that ends in an array of one element or none */

/* These take a type without its typedefs and qualifiers. */
enum declared_kind types_kind(Dwarf_Die bare);
bool types_is_foreign(Dwarf_Die bare);     /* declared in the system's headers */
bool types_is_descriptor(Dwarf_Die *bare); /* of a Fortran array, in place of its elements */

#endif
