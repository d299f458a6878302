/*
 * Deals each holder's figures out to the allocation sites of its blocks. Only some blocks have a
 * site. Their weights say how much is each site's, and their contents where the waste is.
 */
#ifndef REDSPY_WALK_SHARES_H
#define REDSPY_WALK_SHARES_H

#include "examine/walk/walk.h"

/* What some blocks showed of a quantity from 0 to 1. */
struct rate {
    double sum, count;
};

/* A site's part of a holder. */
struct share {
    struct holder *holder;
    double weight, block_count; /* that its blocks with a record stand for */
    struct rate copy_rate, spare_rate;
    struct holder_figures figures;
    double compared, copies, copy_bytes;
};

struct site_shares {
    LIST(struct share) shares;
    double weight;
    uint64_t block_bytes; /* of any one */
};

/* These note the value that a block has been compared by, and how much of it is spare. */
void shares_note_value(struct walk *walk, const struct walked_block *block,
                       const struct repeat *value);
void shares_note_spare(struct walk *walk, const struct walked_block *block, double spare_bytes);

/* For each of the examination's sites, and then for the blocks that have none. */
struct site_shares *shares_deal(struct walk *walk);

#endif
