/*
 * Where memory comes from: this process, another one, or a test's buffers. All that the rest of
 * this folder knows of the world, it asks here.
 */
#ifndef REDSPY_MEASURE_SOURCE_H
#define REDSPY_MEASURE_SOURCE_H

#include <stddef.h>
#include <sys/uio.h>

#include "measure/tables.h"

struct source;

enum page_state {
    PAGE_ABSENT,
    PAGE_OWN,
    PAGE_SHARED,  /* with another process or a file, or the kernel's page of zeros */
    PAGE_UNKNOWN, /* swapped out, or not to be touched */
};

enum { SOURCE_WINDOW_PAGES = 512 };

/* Neighbouring pages in one state. */
struct page_run {
    uintptr_t start, end;
    enum page_state state;
    bool is_zero_page; /* the kernel's, which is in no RSS */
};

/* A quicker way to a process's pages than smaps and pagemap, for one that shares none by a fork. */
struct page_scanner {
    /* As read_map, in /proc/PID/maps. */
    long (*read_map)(struct source *source, char *text, size_t capacity, uint64_t offset);
    /*
     * Lists the first runs of pages that are not absent. It takes longer to tell a file's pages.
     * Returns how many, or a negative errno value.
     */
    long (*scan)(uintptr_t start, uintptr_t end, bool has_files, struct page_run *runs);
    uint64_t (*count_rss_bytes)(void);
};

enum { SCANNER_MOST_RUNS = 256 };

struct heap_page {
    enum pool_use use;
    uintptr_t small_end; /* of the last small block that starts in it, with its rounding; or 0 */
};

struct heap_cost {
    uint64_t bytes, overhead_bytes;
};

typedef void block_visitor(void *argument, uintptr_t start, uint64_t bytes);

/* Stands for the library's shadow in a process that has none: heap_pages.h. */
struct heap_index {
    struct heap_page (*page)(const struct heap_index *index, uintptr_t page,
                             struct heap_cost *cost);
    void (*each_block)(const struct heap_index *index, uintptr_t page, block_visitor *visit,
                       void *argument);
    void (*each_stretch)(const struct heap_index *index, block_visitor *visit, void *argument);
};

struct source {
    /*
     * Copies parts one after another, `bytes` in all. Returns the bytes copied, which stop short at
     * the first unreadable page, or a negative errno value if no read is allowed.
     */
    long (*read)(struct source *source, void *into, size_t bytes, const struct iovec *parts,
                 size_t count);
    /* Gives each page of a window its enum page_state, without touching it. */
    void (*read_states)(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES]);
    /* Reads on in /proc/PID/smaps. Returns the bytes read, or a negative errno value. */
    long (*read_map)(struct source *source, char *text, size_t capacity, uint64_t offset);
    /* Copies all of a part of the library's tables, which list the blocks, or fails. */
    bool (*read_table)(struct source *source, void *into, uintptr_t address, size_t bytes);
    struct tree_node (*read_frame)(struct source *source, context_id context);
    /* As realloc, for working memory. No bytes frees it. */
    void *(*resize)(void *memory, size_t bytes);
    bool (*is_mapped)(struct iovec part); /* only if it `is_alone` */

    struct tables tables;
    const struct heap_index *heap;      /* or NULL */
    const struct page_scanner *scanner; /* or NULL */
    bool out_of_memory;                 /* `resize` has failed, so what was gathered is not whole */
    uint64_t last_inherited;            /* the serial of the last block from before the fork */
    bool is_local;                      /* its addresses are the reader's own */
    bool is_alone;     /* it is local, and nothing else runs in its address space */
    bool has_pagemap;  /* without it, every page in RAM is PAGE_SHARED */
    bool forked;       /* pages that it shares are its parent's to report */
    bool shares_pages; /* a shared page of zeros may be real RAM, and not the kernel's */
};

static inline long source_copy(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    return source->read(source, into, bytes, &(struct iovec){(void *)address, bytes}, 1);
}

#endif
