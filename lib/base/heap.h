/*
 * The library's own memory, apart from the heap that it measures. Every byte is charged to an
 * account of the overhead ledger. Only heap_charge and heap_usage may be called outside a session.
 */
#ifndef REDSPY_BASE_HEAP_H
#define REDSPY_BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum heap_account {
    HEAP_OBJECTS,  /* the shadow, block records, symbol tables */
    HEAP_CONTEXTS, /* the calling-context tree, modules */
    HEAP_PROBES,
    HEAP_SAMPLING, /* looking at values: the scan, analysis scratch, records being built */
    HEAP_ACCOUNTS,
};

/* At start-up. False if there is no memory even for that. */
bool heap_start(void);

/* Zeroed and aligned to 16 bytes, or NULL. */
void *heap_allocate(enum heap_account account, size_t bytes);

/* As realloc, but new bytes are not zeroed. On NULL the old block is untouched. */
void *heap_resize(enum heap_account account, void *memory, size_t bytes);

void heap_free(enum heap_account account, void *memory);
char *heap_copy_text(enum heap_account account, const char *text);

/*
 * Makes room for one more item in a growing array. Returns the array, which may have moved, or
 * NULL with the old one untouched.
 */
void *heap_reserve(enum heap_account account, void *items, size_t count, size_t *capacity,
                   size_t item_bytes);

/* What values/kernel.h asks of acquire and release. Charged to HEAP_SAMPLING, as far as touched. */
void *heap_acquire_scratch(size_t bytes);
void heap_release_scratch(void *memory, size_t bytes);

/* Accounts for pages taken from system_map. Lock-free. */
void heap_charge(enum heap_account account, int64_t bytes);

struct heap_usage {
    uint64_t bytes, peak_bytes;
};

struct heap_usage heap_usage(enum heap_account account);

#endif
