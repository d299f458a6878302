#include "measure/stale.h"

#include <string.h>

#include "base/compiler.h"
#include "measure/plain_copy.h"

enum {
    SHORT_BYTES = 16384, /* its neighbours may be why all of such a block is in RAM */
    ALL_CELLS = (1 << STALE_CELLS) - 1,
};

uint16_t stale_fingerprint(const void *probe, size_t bytes)
{
    uint64_t hash = 0, bits = 0;
    for (size_t at = 0; at + sizeof bits <= bytes; at += sizeof bits) {
        uint64_t word;
        memcpy(&word, (const char *)probe + at, sizeof word);
        bits |= word;
        hash = (hash ^ hash >> 32 ^ word) * GOLDEN_FACTOR;
    }
    return bits ? (uint16_t)(2 + (hash >> 32) % (UINT16_MAX - 1)) : STALE_ALL_ZERO;
}

struct iovec stale_probe(const struct block *block, size_t cell)
{
    size_t length = block->bytes < STALE_PROBE_BYTES ? block->bytes : STALE_PROBE_BYTES;
    return (struct iovec){
        (void *)(block->start + (cell + 1) * stale_cell_bytes(block->bytes) - length), length};
}

union stale_marks stale_read_marks(struct source *source, struct pages *pages,
                                   const struct block *block, unsigned wanted)
{
    struct iovec probes[STALE_CELLS];
    char copies[STALE_CELLS * STALE_PROBE_BYTES];
    size_t count = 0, length = stale_probe(block, 0).iov_len;
    for (size_t cell = 0; cell < STALE_CELLS; cell++)
        if (wanted >> cell & 1)
            probes[count++] = stale_probe(block, cell);

    union stale_marks marks = {0};
    long copied = !count  ? 0
                  : pages ? plain_copy_or_read(pages, true, copies, count * length, probes, count)
                          : source->read(source, copies, count * length, probes, count);
    for (size_t cell = 0, at = 0; cell < STALE_CELLS && (long)(at + length) <= copied; cell++)
        if (wanted >> cell & 1) {
            marks.cells[cell] = stale_fingerprint(copies + at, length);
            at += length;
        }
    return marks;
}

union stale_marks stale_marks_of_copy(const char *copy, const struct block *block, unsigned wanted)
{
    union stale_marks marks = {0};
    for (size_t cell = 0; cell < STALE_CELLS; cell++) {
        struct iovec probe = stale_probe(block, cell);
        if (wanted >> cell & 1)
            marks.cells[cell] =
                stale_fingerprint(copy + ((uintptr_t)probe.iov_base - block->start), probe.iov_len);
    }
    return marks;
}

static bool is_resident(struct pages *pages, struct iovec range)
{
    struct page_counts counts = pages_count(pages, (uintptr_t)range.iov_base, range.iov_len);
    return !counts.bytes[PAGE_ABSENT] && !counts.bytes[PAGE_UNKNOWN];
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
unsigned stale_cells(struct pages *pages, const struct block *block, const char *copy)
{
    union stale_marks then;
    memcpy(then.notes, block->notes, sizeof then.notes);
    unsigned marked = 0, unchanged = 0, zero = 0;
    for (size_t cell = 0; cell < STALE_CELLS; cell++)
        if (then.cells[cell] != STALE_UNMARKED &&
            (copy || is_resident(pages, stale_probe(block, cell))))
            marked |= 1U << cell;
    if (!marked)
        return 0;
    union stale_marks now = copy ? stale_marks_of_copy(copy, block, marked)
                                 : stale_read_marks(pages->source, pages, block, marked);
    for (size_t cell = 0; cell < STALE_CELLS; cell++) {
        unchanged |= marked & (unsigned)(now.cells[cell] == then.cells[cell]) << cell;
        zero |= (unsigned)(then.cells[cell] == STALE_ALL_ZERO) << cell;
    }
    unsigned changed = marked & ~unchanged;
    if (!changed && marked == ALL_CELLS && block->bytes > SHORT_BYTES)
        return unchanged;
    unsigned stale = unchanged & (unchanged << 1 | !changed) & ~zero;
    if (changed && __builtin_popcount(changed) >= __builtin_popcount(unchanged))
        stale &= ~0U << (32 - __builtin_clz(changed));
    return stale;
}
