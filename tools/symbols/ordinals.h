/* Tells apart what shares a name, from the binary alone and without lines: a function's calls of
 * one callee, and static variables. */
#ifndef REDSPY_SYMBOLS_ORDINALS_H
#define REDSPY_SYMBOLS_ORDINALS_H

#include "symbols/lookup.h"

/* The call that the scope at `depth` of a target makes: that of the next scope, or else the
 * target's own instruction. `unit` has the line table, and may be NULL if the target has no scopes.
 */
struct call_place ordinals_of_call(struct lookup *lookup, const struct target *target,
                                   Dwarf_Die *unit, size_t depth);

/* The place of a variable among the symbols of the same name. */
unsigned ordinals_of_variable(const struct lookup *lookup, const struct variable *variable);

#endif
