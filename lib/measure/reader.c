#include "measure/reader.h"

#include <string.h>

#include "base/compiler.h"
#include "measure/plain_copy.h"
#include "measure/stale.h"

/* Below a page, so that no page is touched that holds none of the blocks. */
enum { LONGEST_GAP_BYTES = 1024 };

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

static bool is_present(struct pages *pages, const struct block *block)
{
    struct page_counts counts = pages_count(pages, block->start, block->bytes);
    return !counts.bytes[PAGE_ABSENT] && !counts.bytes[PAGE_UNKNOWN];
}

size_t reader_fill_batch(struct batch *batch, struct pages *pages, const struct target *targets,
                         size_t count)
{
    struct iovec parts[READER_BATCH_BLOCKS];
    size_t taken = 0, part_count = 0, filled = 0;
    bool is_heap = true;
    for (uintptr_t end = 0; taken < lesser(count, READER_BATCH_BLOCKS); taken++) {
        const struct block *block = &targets[taken].block;
        batch->copies[taken] = NULL;
        if (block->bytes > sizeof batch->data || !is_present(pages, block))
            continue;
        bool adjoins = part_count && block->start - end <= LONGEST_GAP_BYTES;
        size_t bytes = block->bytes + (adjoins ? block->start - end : 0);
        if (bytes > sizeof batch->data - filled)
            break;
        if (!adjoins)
            parts[part_count++] = (struct iovec){(void *)block->start, 0};
        parts[part_count - 1].iov_len += bytes;
        filled += bytes;
        batch->copies[taken] = batch->data + filled - block->bytes;
        end = block->start + block->bytes;
        is_heap &= block->kind == BLOCK_HEAP;
    }
    long copied =
        filled ? plain_copy_or_read(pages, is_heap, batch->data, filled, parts, part_count) : 0;
    for (size_t i = 0; i < taken; i++)
        if (batch->copies[i] &&
            batch->copies[i] + targets[i].block.bytes - batch->data > (ptrdiff_t)copied)
            batch->copies[i] = NULL;
    return taken;
}

/* Reads up to `end`, where the pages' state changes. What is no piece it passes over. */
static struct piece read_run(struct reader *reader, char *buffer, uint64_t end,
                             enum page_state state)
{
    uintptr_t start = reader->block->start;
    uint64_t offset = reader->offset;
    const char *data = reader->copy ? reader->copy + offset : buffer;
    struct iovec part = {(void *)(start + offset), end - offset};
    long copied = reader->copy
                      ? (long)part.iov_len
                      : plain_copy_or_read(reader->pages, reader->block->kind == BLOCK_HEAP, buffer,
                                           part.iov_len, &part, 1);
    if (copied < 0) {
        reader->error = (int)copied;
        pass_over(reader, reader->end, &reader->unseen_bytes);
        return (struct piece){offset, 0, data};
    }
    size_t bytes = (size_t)copied;
    if (reader->offset + bytes < reader->end)
        bytes &= ~(size_t)7;
    if (!bytes) {
        uint64_t page_end = page_floor(start + reader->offset) + PAGE_BYTES - start;
        pass_over(reader, page_end, copied ? &reader->unseen_bytes : &reader->unreadable_bytes);
    } else if (state == PAGE_SHARED &&
               !(reader->block->shared && reader->pages->source->has_pagemap) &&
               is_all_zero(data, bytes)) {
        bool doubtful = reader->pages->source->shares_pages || reader->block->shared;
        pass_over(reader, reader->offset + bytes,
                  doubtful ? &reader->doubtful_bytes : &reader->untouched_bytes);
        bytes = 0;
    }
    return (struct piece){offset, bytes, data};
}

bool reader_next(struct reader *reader, void *buffer, size_t capacity, struct piece *piece)
{
    uintptr_t start = reader->block->start;
    while (reader->offset < reader->end) {
        uint64_t offset = reader->offset, end = reader->end;
        bool stale = is_stale(reader, &end);
        uintptr_t run_end =
            start + lesser(lesser(end, offset + capacity), (offset | (READER_PIECE_BYTES - 1)) + 1);
        enum page_state state = pages_run(reader->pages, start + offset, &run_end);
        if (state == PAGE_ABSENT) {
            run_end = start + end;
            pages_run(reader->pages, start + offset, &run_end);
        }
        end = run_end - start;
        if (state == PAGE_ABSENT && !reader->block->shared) {
            pass_over(reader, end, &reader->untouched_bytes);
        } else if (state == PAGE_ABSENT || state == PAGE_UNKNOWN) {
            pass_over(reader, end, &reader->unseen_bytes);
        } else if (stale) {
            pass_over(reader, end, &reader->stale_bytes);
        } else {
            *piece = read_run(reader, buffer, end, state);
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
