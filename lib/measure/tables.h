/*
 * Where the library keeps what its hooks have seen, and in what form. The command reads the same
 * tables from outside, starting at the library's entry address. Addresses are the source's.
 */
#ifndef REDSPY_MEASURE_TABLES_H
#define REDSPY_MEASURE_TABLES_H

#include <stdatomic.h>

#include "base/compiler.h"
#include "measure/block.h"
#include "measure/granules.h"
#include "measure/heap_cost.h"

/* Changes with any layout in this file, or that of struct block. */
#define TABLES_LAYOUT UINT64_C(0x7265647370790003)

struct tables {
    uint64_t layout;               /* 0 until the scan has started */
    uint64_t started_ns, start_ns; /* of this image: by the monotonic clock, and since the epoch */
    uintptr_t main_thread;         /* its control block */
    uint8_t allocator;             /* enum allocator */
    uint8_t granule_bits;
    bool forked, shares_pages; /* as in struct source */
    uintptr_t extents;         /* struct extent[extent_count] */
    uint64_t extent_count;
    uintptr_t block_segments, block_limit; /* pointers to BLOCK_SEGMENT_RECORDS each; a block_id */
    uintptr_t shadow_regions;              /* pointers to struct shadow_region */
    uintptr_t own_ranges, own_range_count; /* own_range[]; a uint32_t */
    uintptr_t tree_nodes, instructions;    /* a pointer each to an array, which may move */
    uint64_t read_ns, read_rss_bytes;      /* when a snapshot in the profile last read all */
    uintptr_t python;                      /* struct python */
};

enum { BLOCK_SEGMENT_RECORDS = 4096, BLOCK_MAX_SEGMENTS = 16384 };

/* ---- Calling contexts. Nodes are context ids; these two stand above the outermost frames. */

enum { TREE_WHOLE_ROOT = 0, TREE_PARTIAL_ROOT = 1, CONTEXT_MAX_DEPTH = 256 };

struct tree_node {
    uint32_t parent, point;
    uint32_t written_edition;
};

/* A place in a module, which is NULL for generated code and for a line of Python. */
struct module_place {
    const struct module *module;
    uint32_t module_id;
    uint32_t record_bytes;
    const char *record; /* the module's line of the profile, or a context's member "python" */
    uint64_t offset;
};

/* ---- Static data */

struct extent {
    uintptr_t start;
    uint64_t bytes;
    bool is_segment;    /* a module's writable one; otherwise a variable, or a stretch of .bss */
    bool of_allocator;  /* a library that replaces malloc keeps its books there */
    bool initialized;   /* from the file, so that an untouched page is not zero */
    const char *symbol; /* or NULL */
    struct module_place place;
};

/* ---- The library's own memory: a first page, and a count of pages. 0 is no range. */

typedef uint64_t own_range;

enum { OWN_RANGE_COUNT_BITS = 29, OWN_MAX_RANGES = 32768 };

static inline uintptr_t own_range_start(own_range range)
{
    return (range >> OWN_RANGE_COUNT_BITS) * PAGE_BYTES;
}

static inline uintptr_t own_range_end(own_range range)
{
    return own_range_start(range) + (range & ((1U << OWN_RANGE_COUNT_BITS) - 1)) * PAGE_BYTES;
}

/* ---- The shadow: objects/shadow.h */

enum {
    CELL_BITS = 11,
    POOL_BITS = 17,
    WIDE_CELL_BITS = 20,
    VAST_CELL_BITS = 30,
    CHUNK_BITS = 24,
    REGION_BITS = 36,
    ADDRESS_BITS = 47,
    LINES_PER_CHUNK = 1 << (CHUNK_BITS - LINE_BITS),
    ROWS_PER_CHUNK = LINES_PER_CHUNK + LINES_PER_CHUNK / 2, /* a race for a line wastes some */
};

/* What the allocator has done with a stretch of addresses. */
enum pool_use { POOL_UNUSED, POOL_MAPPED, POOL_HANDED_OUT };

struct shadow_chunk {
    _Atomic uint32_t lines[LINES_PER_CHUNK]; /* where in `rows` each one's is; or 0 */
    _Atomic block_id cells[1 << (CHUNK_BITS - CELL_BITS)];
    _Atomic(void *) small_ids; /* with REDSPY_DEEP, a block_id for each granule */
    _Atomic uint64_t number;   /* of its 16 MiB, if it is among the shadow's guesses */
    _Atomic uint32_t row_count;
    _Atomic uint8_t rows[]; /* ROWS_PER_CHUNK: granules.h */
};

struct shadow_region {
    _Atomic(void *) chunks[1 << (REGION_BITS - CHUNK_BITS)];
    _Atomic block_id wide_cells[1 << (REGION_BITS - WIDE_CELL_BITS)];
    _Atomic block_id vast_cells[1 << (REGION_BITS - VAST_CELL_BITS)];
    _Atomic uint8_t pools[1 << (REGION_BITS - POOL_BITS)]; /* enum pool_use */
};

/* The bits of an address from `low` up to, and without, `high`. */
ALWAYS_INLINE size_t address_bits(uintptr_t address, unsigned high, unsigned low)
{
    return (address & (((uintptr_t)1 << high) - 1)) >> low;
}

#endif
