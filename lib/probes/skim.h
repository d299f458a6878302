/*
 * Tells quickly whether a function is worth a listing. The bytes before an instruction's
 * displacement and immediate decide its length and kind, and programs use few different ones, so
 * the decoder's answers are kept. Pure.
 */
#ifndef REDSPY_PROBES_SKIM_H
#define REDSPY_PROBES_SKIM_H

#include "probes/decoder.h"

enum { SKIM_CACHE_BITS = 14 };

struct skim_entry {
    uint32_t head;
    uint8_t head_bytes, length;
    uint8_t operation; /* enum operation */
};

/* Empty when zeroed. */
struct skim_cache {
    struct skim_entry entries[1 << SKIM_CACHE_BITS];
};

#define OPERATION_BIT(operation) (1U << (operation))

/* Whether the code, read straight through, has one of the operations or anything invalid. */
bool skim_finds(struct skim_cache *cache, uintptr_t start, uintptr_t end, unsigned operations);

#endif
