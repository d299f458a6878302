/* Tells whether code is worth a listing, without decoding most of it. Pure. */
#ifndef REDSPY_PROBES_SKIM_H
#define REDSPY_PROBES_SKIM_H

#include "probes/decoder.h"

/*
 * True if the code, read straight through, has one of the operations, which must be among the
 * divisions, fences and system calls. Else false, if all of it is valid.
 */
bool skim_finds(uintptr_t start, uintptr_t end, unsigned operations);

#endif
