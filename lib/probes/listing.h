/*
 * One function, decoded by following its branches: where instructions start, where control may
 * arrive, and which bytes cannot be told from data. Pure: the caller brings the memory.
 */
#ifndef REDSPY_PROBES_LISTING_H
#define REDSPY_PROBES_LISTING_H

#include "probes/decoder.h"
#include "probes/functions.h"

enum mark {
    MARK_INSIDE = 1,     /* a later byte of an instruction */
    MARK_TARGET = 2,     /* control arrives here other than from the instruction before */
    MARK_ENTRY = 4,      /* and from a place that the listing does not show */
    MARK_REFERENCED = 8, /* an operand points here */
    MARK_READ = 16,      /* and reads or writes it */
    MARK_DOUBTFUL = 32,  /* nothing is known to reach it: it may be data */
    MARK_SITE = 64,      /* for the caller: a probe is wanted here */
    MARK_VISITED = 128,  /* for searches, which clear it first */
};

/* One for each byte. All but `marks` are 0 unless an instruction starts there. */
struct cell {
    uint8_t marks; /* enum mark */
    uint8_t length;
    uint8_t flow;      /* enum flow */
    uint8_t operation; /* enum operation */
    uint32_t target;   /* the offset that a direct branch goes to, or LISTING_OUTSIDE */
};

#define LISTING_OUTSIDE UINT32_MAX
#define LISTING_MAX_BYTES ((size_t)16 << 20)

struct listing {
    uintptr_t start;
    uint32_t bytes;      /* with the padding that follows */
    bool open;           /* any instruction may be the target of a branch that is not shown */
    bool unsound;        /* its instructions are invalid or overlap, or it reads its own code */
    unsigned operations; /* OPERATION_BIT of each that it has */
    uint32_t rare_start, rare_end; /* the offsets between which all rare operations start */
    struct cell *cells;
    uint32_t *pending; /* a work list, for searches too */
};

/* The memory that listing_build needs for a function of at most LISTING_MAX_BYTES. */
size_t listing_memory_bytes(const struct function *function);

void listing_build(struct listing *listing, const struct functions *functions,
                   const struct function *function, void *memory);

/* The instruction at an offset whose cell has a length. */
struct instruction listing_instruction(const struct listing *listing, uint32_t offset);

static inline bool cell_falls_through(const struct cell *cell)
{
    return cell->flow == FLOW_NEXT || cell->flow == FLOW_CALL || cell->flow == FLOW_BRANCH;
}

#endif
