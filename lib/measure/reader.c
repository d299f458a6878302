#include "measure/reader.h"

#include <string.h>

#include "base/compiler.h"
#include "measure/stale.h"

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void pass_over(struct reader *reader, uint64_t end, uint64_t *count)
{
    end = lesser((end + 7) & ~(uint64_t)7, reader->end);
    *count += end - reader->offset;
    reader->offset = end;
}

/* Whether the next bytes are stale. Lowers *end to the end of their cell if any cell is. */
static bool is_stale(const struct reader *reader, uint64_t *end)
{
    if (!reader->stale_cells)
        return false;
    uint64_t cell_bytes = stale_cell_bytes(reader->block->bytes);
    uint64_t cell = lesser(reader->offset / cell_bytes, STALE_CELLS - 1);
    if (cell < STALE_CELLS - 1)
        *end = lesser(*end, (cell + 1) * cell_bytes);
    return reader->stale_cells >> cell & 1;
}

static bool is_all_zero(const char *bytes, size_t count)
{
    return !bytes[0] && !memcmp(bytes, bytes + 1, count - 1);
}

static bool covers(const struct read_ahead *ahead, uintptr_t address, size_t bytes)
{
    return address >= ahead->start && address + bytes <= ahead->start + ahead->bytes;
}

/* NULL unless the range is all in the read-ahead, which it moves if need be. */
static const char *look_ahead(struct reader *reader, uintptr_t address, size_t bytes)
{
    struct read_ahead *ahead = reader->ahead;
    if (!ahead || bytes > sizeof ahead->data)
        return NULL;
    if (!covers(ahead, address, bytes)) {
        uintptr_t end = address + sizeof ahead->data;
        enum page_state state = pages_run(reader->pages, address, &end);
        if (state == PAGE_ABSENT || state == PAGE_UNKNOWN || end - address < bytes)
            return NULL;
        long copied = source_copy(reader->pages->source, ahead->data, address, end - address);
        ahead->start = address;
        ahead->bytes = copied > 0 ? (size_t)copied : 0;
    }
    return covers(ahead, address, bytes) ? ahead->data + (address - ahead->start) : NULL;
}

const char *reader_peek(struct reader *reader)
{
    return look_ahead(reader, reader->block->start, reader->block->bytes);
}

static long copy(struct reader *reader, void *buffer, uintptr_t address, size_t bytes)
{
    const char *copied = look_ahead(reader, address, bytes);
    if (!copied)
        return source_copy(reader->pages->source, buffer, address, bytes);
    memcpy(buffer, copied, bytes);
    return (long)bytes;
}

/* Reads up to `end`, where the pages' state changes. Returns the bytes that are a piece. */
static size_t read_run(struct reader *reader, void *buffer, uint64_t end, enum page_state state)
{
    uintptr_t start = reader->block->start;
    long copied = copy(reader, buffer, start + reader->offset, end - reader->offset);
    if (copied < 0) {
        reader->error = (int)copied;
        pass_over(reader, reader->end, &reader->unseen_bytes);
        return 0;
    }
    size_t bytes = (size_t)copied;
    if (reader->offset + bytes < reader->end)
        bytes &= ~(size_t)7;
    if (!bytes) {
        uint64_t page_end = page_floor(start + reader->offset) + PAGE_BYTES - start;
        pass_over(reader, page_end, copied ? &reader->unseen_bytes : &reader->unreadable_bytes);
    } else if (state == PAGE_SHARED &&
               !(reader->block->shared && reader->pages->source->has_pagemap) &&
               is_all_zero(buffer, bytes)) {
        bool doubtful = reader->pages->source->shares_pages || reader->block->shared;
        pass_over(reader, reader->offset + bytes,
                  doubtful ? &reader->doubtful_bytes : &reader->untouched_bytes);
        bytes = 0;
    }
    return bytes;
}

bool reader_next(struct reader *reader, void *buffer, size_t capacity, struct piece *piece)
{
    uintptr_t start = reader->block->start;
    while (reader->offset < reader->end) {
        uint64_t offset = reader->offset, end = reader->end;
        bool stale = is_stale(reader, &end);
        uintptr_t run_end = start + offset + 1;
        enum page_state state = pages_run(reader->pages, start + offset, &run_end);
        if (state != PAGE_ABSENT)
            end = lesser(lesser(end, offset + capacity), (offset | (READER_PIECE_BYTES - 1)) + 1);
        run_end = start + end;
        pages_run(reader->pages, start + offset, &run_end);
        end = run_end - start;
        if (state == PAGE_ABSENT && !reader->block->shared) {
            pass_over(reader, end, &reader->untouched_bytes);
        } else if (state == PAGE_ABSENT || state == PAGE_UNKNOWN) {
            pass_over(reader, end, &reader->unseen_bytes);
        } else if (stale) {
            pass_over(reader, end, &reader->stale_bytes);
        } else {
            *piece = (struct piece){offset, read_run(reader, buffer, end, state)};
            reader->offset += piece->bytes;
            reader->resident_bytes += state == PAGE_OWN || !reader->pages->source->forked ||
                                              reader->block->shared ||
                                              !reader->pages->source->has_pagemap
                                          ? piece->bytes
                                          : 0;
            reader->own_bytes += state == PAGE_OWN ? piece->bytes : 0;
            if (piece->bytes)
                return true;
        }
    }
    return false;
}
