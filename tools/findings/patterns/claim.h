/* What the patterns share in judging a claim and wording it. */
#ifndef REDSPY_FINDINGS_PATTERNS_CLAIM_H
#define REDSPY_FINDINGS_PATTERNS_CLAIM_H

#include "findings/patterns.h"

enum { CLAIM_SEVERAL_LOOKS = 3 };

/* Whether there are figures of enough elements that are not text; and whether those are numbers. */
bool claim_has_values(const struct claim *claim);
bool claim_has_numbers(const struct claim *claim);

struct element claim_guessed_element(const struct content_figures *figures);

/* NULL if the contents were not read at that size. */
const struct width_figures *claim_figures_at(const struct contents *contents, uint64_t size);

bool claim_is_float_zeros(const struct claim *claim);

/* Eight repeating bytes make a constant only if they hold one value of the element's size. */
bool claim_is_one_value(uint64_t bits, uint64_t size);

/* Takes a share off each block, as far as the allocator would let tiny ones shrink. */
void claim_save_share(struct claim *claim, double share);

/* The saving if the elements took `new_bytes` in all. Figures may be of a sample, hence a share. */
void claim_shrink_to(struct claim *claim, double new_bytes);

/* An element and its index, or a run's value and length. */
double claim_entry_bytes(const struct width_figures *figures);

/* A few such blocks among a site's many are the data's nature, and no reason for a change. */
void claim_whole_blocks(struct claim *claim, struct block_total blocks);

/* A value of the claim's element type, for people. */
struct phrase claim_value(const struct claim *claim, uint64_t bits);

/* Other contents that a duplicate's blocks equal; NULL if they equal each other. */
const struct contents *claim_original(const struct claim *claim);

/* Starts a claim that rests on no values, with blank contents that stand for these blocks. */
void claim_of_site(struct pool *pool, struct claim *claim, const struct object *object,
                   struct block_total total, bool estimated);

/* How advice opens that suits only a block at rest: with `condition`, unless that was seen. */
const char *claim_proviso(struct pool *pool, const struct claim *claim, const char *condition);

#endif
