/* What the allocator has made of each page, by the library's shadow. Quickest in address order. */
#ifndef REDSPY_MEASURE_HEAP_PAGES_H
#define REDSPY_MEASURE_HEAP_PAGES_H

#include "measure/source.h"

enum { HEAP_WINDOWS = 8, HEAP_WINDOW_ROWS = 32, HEAP_WINDOW_LINES = 512 };

struct heap_pages {
    struct source *source;
    uintptr_t chunk_number, lines_number; /* plus 1, of what is loaded below */
    uintptr_t chunk;                      /* its address among the tables, or 0 */
    uint8_t pools[1 << (CHUNK_BITS - POOL_BITS)];
    uint32_t lines[HEAP_WINDOW_LINES];
    uintptr_t window_starts[HEAP_WINDOWS];
    uint8_t windows[HEAP_WINDOWS][HEAP_WINDOW_ROWS * LONGEST_ROW_BYTES];
    struct heap_cost indexed; /* as the source's own index gave it */
};

/* Lowers *end to where the answer may change. */
enum pool_use heap_pages_use(struct heap_pages *heap, uintptr_t page, uintptr_t *end);

/* Has the processor fetch what will soon be asked of a page. */
void heap_pages_expect(const struct heap_pages *heap, uintptr_t page);

struct heap_page heap_pages_at(struct heap_pages *heap, uintptr_t page);

/* Adds up the small blocks that start in the page last asked for, which must have some. */
struct heap_cost heap_pages_count(struct heap_pages *heap, uintptr_t page);

/* Visits those blocks, by address. */
void heap_pages_each_block(struct heap_pages *heap, uintptr_t page, block_visitor *visit,
                           void *argument);

/* Visits, by address, stretches of whole pages outside of which no small block starts. */
void heap_pages_each_stretch(struct source *source, block_visitor *visit, void *argument);

#endif
