/* Figures as members of a profile's records: redspy-profile(5). */
#ifndef REDSPY_MEASURE_DESCRIBE_H
#define REDSPY_MEASURE_DESCRIBE_H

#include "base/compiler.h"
#include "measure/measure.h"

/* Takes JSON text for the record that is being written. Each member brings the comma before it. */
struct output {
    void (*write)(struct output *output, const char *text);
};

/* For at most 500 bytes of text. */
PRINTF_LIKE(2) void output_print(struct output *output, const char *format, ...);

/* "blocks", "bytes" and "resident_bytes". */
void describe_total(struct output *output, struct block_total total);

/* "zero", or else "constant", for blocks made of the eight bytes `bits`. */
void describe_uniform(struct output *output, struct block_total total, uint64_t bits);

/* "figures". There may be no `slots`. */
void describe_figures(struct output *output, const struct figures *figures,
                      const struct slots *slots, double tolerance);

/* All of a "contents" record but its object and its time. */
void describe_group(struct output *output, const struct group *group, const struct plan *plan);

/* The resident bytes of its blocks from `least_bytes` on that other processes may have too. */
uint64_t describe_shareable_bytes(const struct group *group, uint64_t least_bytes);

#endif
