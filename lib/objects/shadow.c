#include "objects/shadow.h"

#include <string.h>
#include <sys/mman.h>

#include "base/heap.h"
#include "base/system.h"

enum { LINES_AT_ONCE = 8 };

_Atomic(void *) shadow_regions[1 << (ADDRESS_BITS - REGION_BITS)];
struct shadow_chunk *_Atomic shadow_guesses[1 << (REGION_BITS - CHUNK_BITS)];
struct shadow_scale shadow_scale;
struct shadow_forms shadow_forms;

void shadow_start(bool is_of_glibc)
{
    unsigned bits = is_of_glibc ? GLIBC_GRANULE_BITS : FINE_GRANULE_BITS;
    shadow_scale = (struct shadow_scale){bits, row_bytes_of(bits)};
    for (size_t bytes = 0; bytes <= SHADOW_LAST_FORM; bytes++) {
        shadow_forms.heads[bytes] = (uint8_t)head_of(0, bytes);
        shadow_forms.low_digits[bytes] = head_digits(bytes) > 0;
        shadow_forms.high_digits[bytes] = (uint8_t)head_digits(bytes);
    }
}

void *shadow_fill_slot(_Atomic(void *) *slot, size_t bytes)
{
    void *present = *slot;
    if (present)
        return present;
    void *pages = system_map(bytes);
    if (!pages)
        return NULL;
    system_call(SYS_madvise, pages, bytes, MADV_NOHUGEPAGE); /* they are sparse */
    if (!atomic_compare_exchange_strong(slot, &present, pages)) {
        system_unmap(pages, bytes);
        return present;
    }
    heap_charge(HEAP_OBJECTS, PAGE_BYTES);
    return pages;
}

struct shadow_region *shadow_make_region(uintptr_t address)
{
    return shadow_fill_slot(&shadow_regions[address_bits(address, ADDRESS_BITS, REGION_BITS)],
                            sizeof(struct shadow_region));
}

struct shadow_chunk *shadow_make_chunk(uintptr_t address)
{
    struct shadow_region *region = shadow_make_region(address);
    if (!region)
        return NULL;
    size_t place = address_bits(address, REGION_BITS, CHUNK_BITS);
    struct shadow_chunk *none = NULL, *chunk = shadow_fill_slot(
                                          &region->chunks[place],
                                          sizeof *chunk + ROWS_PER_CHUNK * shadow_scale.row_bytes);
    if (chunk && !shadow_guesses[place]) {
        chunk->number = address >> CHUNK_BITS;
        atomic_compare_exchange_strong(&shadow_guesses[place], &none, chunk);
    }
    return chunk;
}

/* A heap of small blocks grows line by line, so after two in a row the next ones get theirs too. */
static uint32_t count_lines_wanted(const struct shadow_chunk *chunk, size_t line)
{
    uint32_t count = 1;
    while (line >= 2 && chunk->lines[line - 1] && chunk->lines[line - 2] &&
           (line + count) % LINES_AT_ONCE && !chunk->lines[line + count])
        count++;
    return count;
}

_Atomic uint8_t *shadow_make_granule(uintptr_t address)
{
    struct shadow_chunk *chunk = shadow_make_chunk(address);
    if (!chunk)
        return NULL;
    size_t line = address_bits(address, CHUNK_BITS, LINE_BITS);
    if (chunk->lines[line])
        return shadow_granule_of(chunk, address);
    uint32_t count = count_lines_wanted(chunk, line), row_bytes = (uint32_t)shadow_scale.row_bytes;
    uint32_t first = atomic_fetch_add(&chunk->row_count, count) + 1;
    if (first + count > ROWS_PER_CHUNK)
        return NULL;
    shadow_mark_pools(address, 1, POOL_HANDED_OUT);
    if ((first + count) * row_bytes % PAGE_BYTES < count * row_bytes)
        heap_charge(HEAP_OBJECTS, PAGE_BYTES);
    for (uint32_t i = 0; i < count; i++)
        atomic_compare_exchange_strong(&chunk->lines[line + i], &(uint32_t){0},
                                       (first + i) * row_bytes);
    return shadow_granule_of(chunk, address);
}

void shadow_mark_pools(uintptr_t start, uint64_t bytes, enum pool_use use)
{
    for (uintptr_t at = start >> POOL_BITS << POOL_BITS; at < start + bytes; at += 1 << POOL_BITS) {
        struct shadow_region *region = shadow_region_at(at);
        if (!region && !(region = shadow_make_region(at)))
            return;
        _Atomic uint8_t *pool = &region->pools[address_bits(at, REGION_BITS, POOL_BITS)];
        if (granule_get(pool) < use)
            granule_set(pool, use);
    }
}

/* A granule that the range ends in may be the next block's. */
void shadow_clear_small(uintptr_t start, uint64_t bytes)
{
    uint64_t granule_bits = shadow_scale.granule_bits;
    for (uintptr_t at = start, end = start + bytes, next; at < end; at = next) {
        struct shadow_chunk *chunk = shadow_chunk_at(at);
        unsigned bits = chunk && chunk->row_count ? LINE_BITS : CHUNK_BITS;
        next = ((at >> bits) + 1) << bits;
        void *granules = chunk ? (void *)shadow_granule_of(chunk, at) : NULL;
        if (granules)
            memset(granules, 0, ((next < end ? next : end) >> granule_bits) - (at >> granule_bits));
    }
}

uint8_t shadow_find_small(uintptr_t address, struct block *block)
{
    uintptr_t step = (uintptr_t)1 << shadow_scale.granule_bits;
    for (uintptr_t back = address % step; back < BLOCK_LARGE_BYTES + step && back <= address;
         back += step) {
        const _Atomic uint8_t *granule = shadow_granule_at(address - back);
        uint8_t head = granule ? granule_get(granule) : 0;
        uintptr_t start = head_start(head, address - back);
        if (head < LEAST_HEAD || start > address)
            continue;
        size_t bytes =
            head_bytes((uint8_t[]){head, granule_get(granule + 1), granule_get(granule + 2)});
        if (address > start && address - start >= bytes)
            return 0;
        *block = (struct block){.start = start, .bytes = bytes, .kind = BLOCK_HEAP};
        return head;
    }
    return 0;
}
