/* Searches of a function's flow graph. Whatever leaves the function may do anything. */
#include "probes/proof.h"

/* Each fence costs a few passes over its function. Beyond this many cells, fences go unproved. */
#define WORK_LIMIT ((uint64_t)1 << 24)

enum { EFFECT_ACCESS = EFFECT_LOAD | EFFECT_STORE | EFFECT_WEAK };

struct search {
    const struct prover *prover;
    uint32_t count;
    bool escaped; /* a path left the function */
};

void proof_begin(struct prover *prover, struct listing *listing, uint8_t *effects)
{
    *prover = (struct prover){listing, effects, false, WORK_LIMIT};
    for (uint32_t offset = 0; offset < listing->bytes; offset++) {
        const struct cell *cell = &listing->cells[offset];
        effects[offset] = 0;
        if (!cell->length)
            continue;
        unsigned found = decoder_effects((const void *)(listing->start + offset), cell->length);
        if (cell->flow == FLOW_CALL || cell->flow == FLOW_LEAVE || cell->flow == FLOW_INDIRECT_JUMP)
            found |= EFFECT_OPAQUE;
        effects[offset] = (uint8_t)found;
        prover->has_weak |= (found & EFFECT_WEAK) != 0;
    }
}

static struct search begin_search(const struct prover *prover)
{
    for (uint32_t offset = 0; offset < prover->listing->bytes; offset++)
        prover->listing->cells[offset].marks &= (uint8_t)~MARK_VISITED;
    return (struct search){.prover = prover};
}

static void visit(struct search *search, uint32_t offset)
{
    struct listing *listing = search->prover->listing;
    if (offset >= listing->bytes || !listing->cells[offset].length) {
        search->escaped = true;
    } else if (!(listing->cells[offset].marks & MARK_VISITED)) {
        listing->cells[offset].marks |= MARK_VISITED;
        listing->pending[search->count++] = offset;
    }
}

static void visit_successors(struct search *search, uint32_t offset)
{
    const struct cell *cell = &search->prover->listing->cells[offset];
    if (cell_falls_through(cell))
        visit(search, offset + cell->length);
    if (cell->flow == FLOW_BRANCH || cell->flow == FLOW_JUMP)
        visit(search, cell->target);
}

/* Goes on from what was visited, but not past an effect in `stops`. Returns the effects met. */
static unsigned spread(struct search *search, unsigned stops)
{
    const struct prover *prover = search->prover;
    unsigned met = 0;
    while (search->count) {
        uint32_t offset = prover->listing->pending[--search->count];
        unsigned effects = prover->effects[offset];
        /* Not every processor orders cache flushes with a locked instruction. */
        if (prover->has_weak && prover->listing->cells[offset].operation != OPERATION_MFENCE)
            effects &= ~(unsigned)EFFECT_BARRIER;
        met |= effects;
        if (!(effects & stops))
            visit_successors(search, offset);
    }
    return met;
}

/* The effects on all paths from a fence to the next barrier. */
static unsigned effects_after(const struct prover *prover, uint32_t fence)
{
    struct search search = begin_search(prover);
    visit_successors(&search, fence);
    unsigned met = spread(&search, EFFECT_BARRIER | EFFECT_OPAQUE);
    return met | (search.escaped ? EFFECT_OPAQUE : 0);
}

/* Whether a path leads to the fence from an entry or one of `sources` without one of `stops`. */
static bool is_reached(const struct prover *prover, uint32_t fence, unsigned sources,
                       unsigned stops)
{
    const struct listing *listing = prover->listing;
    struct search search = begin_search(prover);
    for (uint32_t offset = 0; offset < listing->bytes; offset++) {
        if (listing->cells[offset].marks & MARK_ENTRY)
            visit(&search, offset);
        if (prover->effects[offset] & (sources | EFFECT_OPAQUE))
            visit_successors(&search, offset);
    }
    spread(&search, stops);
    return listing->cells[fence].marks & MARK_VISITED;
}

struct proof proof_judge(struct prover *prover, uint32_t offset)
{
    const struct listing *listing = prover->listing;
    struct proof proof = {.near_weak = prover->has_weak};
    if (listing->unsound || prover->work_left < listing->bytes)
        return proof;
    prover->work_left -= listing->bytes;
    proof.follows_store = !is_reached(prover, offset, EFFECT_BARRIER, EFFECT_STORE);

    /* In a loop a fence meets itself, and cannot be its own excuse. */
    prover->effects[offset] = 0;
    unsigned after = effects_after(prover, offset);
    proof.tight = !(after & (EFFECT_ACCESS | EFFECT_OPAQUE)) ||
                  (!listing->open && !is_reached(prover, offset, EFFECT_ACCESS, EFFECT_BARRIER));
    proof.redundant =
        proof.tight ||
        (!prover->has_weak &&
         (!(after & (EFFECT_LOAD | EFFECT_OPAQUE)) ||
          (!listing->open && !is_reached(prover, offset, EFFECT_STORE, EFFECT_BARRIER))));
    if (!proof.redundant)
        prover->effects[offset] = EFFECT_BARRIER;
    return proof;
}
