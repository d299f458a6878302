#include "scan/marking.h"

#include <stdatomic.h>

#include "base/index.h"
#include "base/self.h"
#include "base/system.h"
#include "measure/stale.h"
#include "objects/tracking.h"

enum {
    RECENT_BITS = 8,
    MINCORE_PAGES = 64,
    FREE_MARKS = 1024,     /* for each class of size, before the time allowed counts */
    NS_PER_MARK = 800000,  /* a mark takes 2 to 8 microseconds */
    BIG_BYTES = 128 << 10, /* a flood of lesser blocks must not leave these unmarked */
};

/*
 * The last block at an address. If a site gets its own block back, what it left there is its own
 * data still, and the old marks stay in force. A race here can only spoil marks, which then match
 * nothing.
 */
static struct recent {
    _Atomic uint64_t identity, notes[BLOCK_MARK_NOTES];
} recents[1 << RECENT_BITS];

static _Atomic uint64_t marks_made[2];

static unsigned resident_cells(const struct block *block, uint64_t kept_bytes)
{
    uint8_t pages[MINCORE_PAGES] = {0};
    uintptr_t first = 0, known_end = 0, end = block->start + block->bytes;
    unsigned cells = 0;
    for (size_t cell = 0; cell < (block->bytes < BLOCK_LARGE_BYTES ? 1 : STALE_CELLS); cell++) {
        struct iovec place = stale_probe(block, cell);
        uintptr_t probe = (uintptr_t)place.iov_base;
        if (cell * stale_cell_bytes(block->bytes) < kept_bytes)
            continue;
        if (!known_end || probe + place.iov_len > known_end) {
            first = page_floor(probe);
            known_end = first + sizeof pages * PAGE_BYTES;
            if (system_call(SYS_mincore, first, (end < known_end ? end : known_end) - first, pages))
                break;
        }
        cells |= (pages[(probe - first) / PAGE_BYTES] &
                  pages[(probe + place.iov_len - 1 - first) / PAGE_BYTES] & 1U)
                 << cell;
    }
    return cells;
}

/*
 * Whether a part of a block lies in the pages that glibc's malloc has just touched: that of its
 * header, and that of the next block's unless it has a mapping of its own.
 */
static bool is_in_touched_pages(const struct block *block, uintptr_t end)
{
    uintptr_t first_end = page_ceiling(block->start),
              next_header = block->start + block->bytes + 16;
    return shadow_scale.granule_bits == GLIBC_GRANULE_BITS && block->start % PAGE_BYTES &&
           (end <= first_end || (!block_is_small(block) && next_header < first_end + PAGE_BYTES &&
                                 !tracking_has_own_mapping(block)));
}

static union stale_marks make_marks(const struct block *block, uint64_t kept_bytes,
                                    uint64_t elapsed_ns)
{
    union stale_marks marks = {0};
    if (block->origin == BLOCK_ZEROED || block->kind != BLOCK_HEAP || kept_bytes >= block->bytes)
        return marks;
    if (block->bytes < BLOCK_LARGE_BYTES) {
        struct iovec probe = stale_probe(block, 0);
        if (!is_in_touched_pages(block, (uintptr_t)probe.iov_base + probe.iov_len) &&
            !resident_cells(block, 0))
            return marks;
        uint16_t mark = stale_fingerprint(probe.iov_base, probe.iov_len);
        marks.cells[0] = mark == STALE_ALL_ZERO ? STALE_UNMARKED : mark;
        return marks;
    }
    if (!kept_bytes && is_in_touched_pages(block, block->start + block->bytes))
        return stale_marks_of_copy((const char *)block->start, block, UINT8_MAX);
    _Atomic uint64_t *made = &marks_made[block->bytes >= BIG_BYTES];
    if (*made > FREE_MARKS + elapsed_ns / NS_PER_MARK)
        return marks;
    ++*made;
    return stale_read_marks(&(struct source){.read = self_read}, NULL, block,
                            resident_cells(block, kept_bytes));
}

void marking_mark(block_id id, const struct block *block, uint64_t kept_bytes, uint64_t elapsed_ns)
{
    struct recent *recent = &recents[index_home(block->start, RECENT_BITS)];
    uint64_t identity = (block->start + (block->bytes << 20)) * GOLDEN_FACTOR + block->context;
    bool returned = atomic_load_explicit(&recent->identity, memory_order_relaxed) == identity;
    union stale_marks marks =
        returned ? (union stale_marks){0} : make_marks(block, kept_bytes, elapsed_ns);
    for (unsigned i = 0; i < BLOCK_MARK_NOTES; i++) {
        if (returned)
            marks.notes[i] = atomic_load_explicit(&recent->notes[i], memory_order_relaxed);
        else
            atomic_store_explicit(&recent->notes[i], marks.notes[i], memory_order_relaxed);
        if (marks.notes[i])
            blocks_set_note(id, block->serial, i, marks.notes[i]);
    }
    if (!returned)
        atomic_store_explicit(&recent->identity, identity, memory_order_relaxed);
}
