/* The library's own pages, which are in no figure of the program's. Lock-free. */
#ifndef REDSPY_BASE_OWN_H
#define REDSPY_BASE_OWN_H

#include "measure/tables.h"

extern HIDDEN _Atomic own_range own_ranges[OWN_MAX_RANGES];
extern HIDDEN _Atomic uint32_t own_range_count;

/* What does not fit the table is taken for the program's. */
void own_add(uintptr_t start, uintptr_t end);
void own_remove(uintptr_t start, uintptr_t end);

/* Adds all that dlmopen has loaded into a namespace for us, but the loader. At start-up. */
void own_add_namespace(void *library);

#endif
