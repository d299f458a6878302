/* Symbols as the source spells them. */
#ifndef REDSPY_SYMBOLS_DEMANGLE_H
#define REDSPY_SYMBOLS_DEMANGLE_H

#include "base/phrase.h"

/* Without a version (@GLIBC_2.2.5) or the mark of a compiler's clone (.constprop.0, .cold). */
const char *demangle_trim(struct pool *pool, const char *symbol);

/* The C++, Rust or Fortran name. NULL if the symbol is NULL or not mangled. */
const char *demangle_symbol(struct pool *pool, const char *symbol);

/* Drops what is between brackets in a C++ name, and the return type that a template's starts
 * with. Names that open with a bracket, and operators, are left alone from there on. */
struct phrase demangle_bare(const char *name);

#endif
