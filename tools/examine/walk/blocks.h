/*
 * The blocks of an examination by address, and what the walk has made of each. Small ones are
 * learnt of a span, which is a page, at a time, as they are asked for, so a part of a heap costs
 * only its share.
 */
#ifndef REDSPY_WALK_BLOCKS_H
#define REDSPY_WALK_BLOCKS_H

#include "examine/examination.h"
#include "measure/heap_pages.h"

enum block_mark {
    MARK_PREFIX = 1,   /* it has been followed as a struct that it only starts with */
    MARK_STAND_IN = 2, /* it was taken by its site */
    MARK_COMPARED = 4, /* its text has been counted, though it was not taken */
    MARK_KNOWN = 8,    /* in a span: its state is elsewhere */
};

struct block_state {
    uint16_t holder; /* its number, or 0 */
    uint16_t marks : 4, small_bytes : 12;
};

/* No block has no state. */
struct walked_block {
    struct block_state *state;
    uintptr_t start;
    uint64_t bytes;
    const struct examined_block *known; /* NULL for a small one without a record */
};

struct stretch {
    uintptr_t first, end; /* the numbers of its spans */
    size_t spans_before;
};

struct blocks {
    struct examination *examination;
    struct pool *pool;
    struct block_state *known_states;
    LIST(const struct examined_block *) large; /* and mappings, and variables */
    uintptr_t lowest, end;                     /* of all */
    LIST(struct stretch) stretches;            /* where small blocks may start */
    const struct stretch *last_stretch;
    struct span **spans; /* each NULL until it is needed */
    size_t span_count;
    struct heap_pages heap;
};

void blocks_open(struct blocks *blocks, struct examination *examination, struct pool *pool);

/* The one that holds an address. */
struct walked_block blocks_at(struct blocks *blocks, uintptr_t address);

/* The same, if it starts there and nothing has taken it. */
struct walked_block blocks_untaken_at(struct blocks *blocks, uintptr_t start);

enum { BLOCKS_EXPECTED = 16 };

/* Has the processor fetch the states of up to so many blocks at once. */
void blocks_expect(struct blocks *blocks, const uintptr_t *starts, size_t count);

/* One of the examination's own. */
static inline struct walked_block blocks_known(const struct blocks *blocks,
                                               const struct examined_block *known)
{
    return (struct walked_block){blocks->known_states + (known - blocks->examination->blocks.items),
                                 known->start, known->bytes, known};
}

typedef void walked_visitor(void *argument, const struct walked_block *block);

/* The heap of small blocks is surveyed by plots of so many bytes. */
enum { BLOCKS_PLOT_BYTES = 32 << 10 };

size_t blocks_plot_count(const struct blocks *blocks);

/* Visits the small blocks of one plot in every `stride`, picked at random but always the same. */
void blocks_each_small(struct blocks *blocks, size_t stride, walked_visitor *visit, void *argument);

#endif
