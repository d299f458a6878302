/* Symbols as the source spells them. */
#ifndef REDSPY_SYMBOLS_DEMANGLE_H
#define REDSPY_SYMBOLS_DEMANGLE_H

#include "base/pool.h"

/* Without a version (@GLIBC_2.2.5) or the mark of a compiler's clone (.constprop.0, .cold). */
const char *demangle_trim(struct pool *pool, const char *symbol);

/* The C++, Rust or Fortran name. NULL if the symbol is NULL or not mangled. */
const char *demangle_symbol(struct pool *pool, const char *symbol);

#endif
