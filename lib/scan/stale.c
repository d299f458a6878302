#include "scan/stale.h"

#include <stdatomic.h>
#include <string.h>

#include "base/index.h"
#include "base/memory.h"
#include "base/system.h"

enum {
    PROBE_BYTES = 64,
    UNMARKED = 0,
    ALL_ZERO = 1,
    RECENT_BITS = 8,
    MINCORE_PAGES = 64,
    SHORT_BYTES = 16384, /* its neighbours may be why all of such a block is in RAM */
    ALL_CELLS = (1 << STALE_CELLS) - 1,
    FREE_MARKS = 1024,     /* for each class of size, before the time allowed counts */
    NS_PER_MARK = 400000,  /* a mark takes 1 to 4 microseconds */
    BIG_BYTES = 128 << 10, /* a flood of lesser blocks must not leave these unmarked */
};

union marks {
    uint16_t cells[STALE_CELLS];
    uint64_t notes[STALE_NOTES];
};

/*
 * The last block at an address. If a site gets its own block back, what it left there is its own
 * data still, and the old marks stay in force. A race here can only spoil marks, which then match
 * nothing.
 */
static struct recent {
    _Atomic uint64_t identity, notes[STALE_NOTES];
} recents[1 << RECENT_BITS];

static _Atomic uint64_t marks_made[2];

static uint16_t fingerprint(const void *probe, size_t bytes)
{
    uint64_t hash = 0, bits = 0;
    for (size_t at = 0; at + sizeof bits <= bytes; at += sizeof bits) {
        uint64_t word;
        memcpy(&word, (const char *)probe + at, sizeof word);
        bits |= word;
        hash = (hash ^ hash >> 32 ^ word) * GOLDEN_FACTOR;
    }
    return bits ? (uint16_t)(2 + (hash >> 32) % (UINT16_MAX - 1)) : ALL_ZERO;
}

static struct iovec probe_of(uintptr_t start, uint64_t bytes, size_t cell)
{
    size_t length = bytes < PROBE_BYTES ? bytes : PROBE_BYTES;
    return (struct iovec){(void *)(start + (cell + 1) * stale_cell_bytes(bytes) - length), length};
}

/* Fingerprints the cells that have a bit in `wanted`. */
static union marks read_marks(uintptr_t start, uint64_t bytes, unsigned wanted)
{
    struct iovec probes[STALE_CELLS];
    char copies[STALE_CELLS * PROBE_BYTES];
    size_t count = 0, length = probe_of(start, bytes, 0).iov_len;
    for (size_t cell = 0; cell < STALE_CELLS; cell++)
        if (wanted >> cell & 1)
            probes[count++] = probe_of(start, bytes, cell);
    union marks marks = {0};
    long copied = count ? memory_gather(copies, count * length, probes, count) : 0;
    for (size_t cell = 0, at = 0; cell < STALE_CELLS && (long)(at + length) <= copied; cell++)
        if (wanted >> cell & 1) {
            marks.cells[cell] = fingerprint(copies + at, length);
            at += length;
        }
    return marks;
}

static union marks marks_of_copy(const char *copy, uint64_t bytes)
{
    union marks marks;
    for (size_t cell = 0; cell < STALE_CELLS; cell++)
        marks.cells[cell] =
            fingerprint(copy + (cell + 1) * stale_cell_bytes(bytes) - PROBE_BYTES, PROBE_BYTES);
    return marks;
}

static unsigned resident_cells(const struct block *block, uint64_t kept_bytes)
{
    uint8_t pages[MINCORE_PAGES] = {0};
    uintptr_t first = 0, known_end = 0, end = block->start + block->bytes;
    unsigned cells = 0;
    for (size_t cell = 0; cell < (block->bytes < BLOCK_LARGE_BYTES ? 1 : STALE_CELLS); cell++) {
        struct iovec place = probe_of(block->start, block->bytes, cell);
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

static union marks make_marks(const struct block *block, uint64_t kept_bytes, uint64_t elapsed_ns)
{
    union marks marks = {0};
    if (block->origin == BLOCK_ZEROED || block->kind != BLOCK_HEAP || kept_bytes >= block->bytes)
        return marks;
    if (block->bytes < BLOCK_LARGE_BYTES) {
        if (!resident_cells(block, 0))
            return marks;
        struct iovec probe = probe_of(block->start, block->bytes, 0);
        uint16_t mark = fingerprint(probe.iov_base, probe.iov_len);
        marks.cells[0] = mark == ALL_ZERO ? UNMARKED : mark;
        return marks;
    }
    _Atomic uint64_t *made = &marks_made[block->bytes >= BIG_BYTES];
    if (*made > FREE_MARKS + elapsed_ns / NS_PER_MARK)
        return marks;
    ++*made;
    return read_marks(block->start, block->bytes, resident_cells(block, kept_bytes));
}

void stale_mark(block_id id, const struct block *block, uint64_t kept_bytes, uint64_t elapsed_ns)
{
    struct recent *recent = &recents[index_home(block->start, RECENT_BITS)];
    uint64_t identity = (block->start + (block->bytes << 20)) * GOLDEN_FACTOR + block->context;
    bool returned = atomic_load_explicit(&recent->identity, memory_order_relaxed) == identity;
    union marks marks = returned ? (union marks){0} : make_marks(block, kept_bytes, elapsed_ns);
    for (unsigned i = 0; i < STALE_NOTES; i++) {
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

static bool is_resident(struct residency *residency, struct iovec range)
{
    uintptr_t limit = (uintptr_t)range.iov_base + range.iov_len;
    for (uintptr_t at = (uintptr_t)range.iov_base, end = limit; at < limit; at = end, end = limit) {
        enum page_state state = residency_run(residency, at, &end);
        if (state == PAGE_ABSENT || state == PAGE_SWAPPED)
            return false;
    }
    return true;
}

/*
 * Writing seldom stops just at a probe, so the front of an unchanged cell may hold data: it is read
 * unless the cell before is unchanged too, or it is the first and none has changed.
 *
 * A program may also write the value that was there. So an unchanged cell is taken as written if
 * most others were and one of them lies behind it. Fresh memory is zero too, so zeros count as
 * stale only in an unchanged block that was all in RAM, and is too long for its neighbours to
 * explain that.
 */
unsigned stale_cells(struct residency *residency, uintptr_t start, uint64_t bytes,
                     const uint64_t notes[STALE_NOTES], const char *copy)
{
    union marks then;
    memcpy(then.notes, notes, sizeof then.notes);
    unsigned marked = 0, unchanged = 0, zero = 0;
    for (size_t cell = 0; cell < STALE_CELLS; cell++)
        if (then.cells[cell] != UNMARKED &&
            (copy || is_resident(residency, probe_of(start, bytes, cell))))
            marked |= 1U << cell;
    if (!marked)
        return 0;
    union marks now = copy && bytes >= BLOCK_LARGE_BYTES ? marks_of_copy(copy, bytes)
                                                         : read_marks(start, bytes, marked);
    for (size_t cell = 0; cell < STALE_CELLS; cell++) {
        unchanged |= marked & (unsigned)(now.cells[cell] == then.cells[cell]) << cell;
        zero |= (unsigned)(then.cells[cell] == ALL_ZERO) << cell;
    }
    unsigned changed = marked & ~unchanged;
    if (!changed && marked == ALL_CELLS && bytes > SHORT_BYTES)
        return unchanged;
    unsigned stale = unchanged & (unchanged << 1 | !changed) & ~zero;
    if (changed && __builtin_popcount(changed) >= __builtin_popcount(unchanged))
        stale &= ~0U << (32 - __builtin_clz(changed));
    return stale;
}
