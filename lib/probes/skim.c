#include "probes/skim.h"

#include <string.h>

enum { MAX_HEAD_BYTES = sizeof(uint32_t) };

static uint32_t head_of(uint32_t word, unsigned bytes)
{
    return word & UINT32_MAX >> (32 - 8 * bytes);
}

static struct skim_entry *entry_for(struct skim_cache *cache, uint32_t head, unsigned bytes)
{
    return &cache->entries[(head + (bytes << 28)) * 0x9e3779b1 >> (32 - SKIM_CACHE_BITS)];
}

/* Its length is 0 if the instruction is invalid. */
static struct skim_entry look_up(struct skim_cache *cache, uintptr_t address, size_t available)
{
    uint32_t word = 0;
    if (likely(available >= sizeof word)) {
        memcpy(&word, (const void *)address, sizeof word);
#pragma GCC unroll 4
        for (unsigned bytes = 1; bytes <= MAX_HEAD_BYTES; bytes++) {
            const struct skim_entry *entry = entry_for(cache, head_of(word, bytes), bytes);
            if (entry->head == head_of(word, bytes) && entry->head_bytes == bytes)
                return *entry;
        }
    }
    struct instruction instruction;
    if (!decoder_decode(address, available, &instruction))
        return (struct skim_entry){0};
    struct skim_entry entry = {0, instruction.head_bytes, instruction.length,
                               (uint8_t)instruction.operation};
    if (available >= sizeof word && entry.head_bytes <= MAX_HEAD_BYTES) {
        entry.head = head_of(word, entry.head_bytes);
        *entry_for(cache, entry.head, entry.head_bytes) = entry;
    }
    return entry;
}

bool skim_finds(struct skim_cache *cache, uintptr_t start, uintptr_t end, unsigned operations)
{
    for (uintptr_t address = start; address < end;) {
        struct skim_entry entry = look_up(cache, address, end - address);
        if (!entry.length || entry.length > end - address ||
            (operations & OPERATION_BIT(entry.operation)))
            return true;
        address += entry.length;
    }
    return false;
}
