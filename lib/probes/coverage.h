/* The record of what was found in a module, and what became of it. */
#ifndef REDSPY_PROBES_COVERAGE_H
#define REDSPY_PROBES_COVERAGE_H

#include "probes/images.h"

/* Counts the sites of the wishes' two clients. In a session. */
void coverage_write(const struct image *image, const struct wishes *wishes);

#endif
