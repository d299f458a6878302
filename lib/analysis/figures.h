/* Writes the figures of some contents, for the scan's sites and for arrays that the API analysed. */
#ifndef REDSPY_ANALYSIS_FIGURES_H
#define REDSPY_ANALYSIS_FIGURES_H

#include "analysis/array_record.h"
#include "values/statistics.h"

struct block_total {
    uint64_t blocks, bytes, resident_bytes;
};

/* For this processor and this address space. In a session. */
struct guess_tools figures_guess_tools(struct dictionary *scratch);

/* Adds the members "blocks", "bytes" and "resident_bytes". */
void figures_describe_total(struct record *record, struct block_total total);

/* Adds the member "zero", or else "constant", for blocks made of the eight bytes `bits`. */
void figures_describe_uniform(struct record *record, struct block_total total, uint64_t bits);

/* Adds the member "figures". */
void figures_describe(struct record *record, const struct figures *figures);

/* Adds the member "contents", if a pattern may hold for the array. In a session. */
void figures_describe_array(struct record *record, const struct analysed_array *array);

#endif
