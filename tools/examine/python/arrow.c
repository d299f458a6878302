/*
 * Reads Arrow's strings, in which pandas 3 keeps text and column labels. The C++ classes that lead
 * to the buffers are no stable interface, so all that is read must fit together, or none is used.
 */
#include <stdlib.h>

#include "base/crew.h"
#include "base/phrase.h"
#include "examine/python/data.h"

enum { MOST_CHUNKS = 1 << 16, MOST_LABELS = 4096, ROWS_AT_ONCE = 8192, MOST_TEXT_BYTES = 64 << 20 };

struct array_data {
    uintptr_t type[2];
    uint64_t length, null_count, offset;
    uintptr_t buffers, buffers_end; /* shared pointers: to nulls, offsets and text */
};

struct buffer {
    uintptr_t table, flags, start;
    uint64_t bytes, capacity;
    uintptr_t device, parent[2], manager[2];
    uintptr_t pool, alignment; /* only if it is a pool's */
};

struct pool_statistics {
    uint64_t most_bytes, live_bytes, all_bytes;
};

struct chunk {
    uint64_t rows;
    uintptr_t offsets; /* of 64 bits, as in large_string */
    struct buffer text;
};

typedef LIST(struct chunk) chunk_list;

static bool read_chunk(struct interpreter *python, uintptr_t array, struct chunk *chunk)
{
    enum { TYPE_ID = 40, LARGE_STRING = 34 };
    struct array_data data;
    struct buffer offsets;
    if (!objects_read(python, &data, objects_word(python, array + 8), sizeof data) ||
        (uint32_t)objects_word(python, data.type[0] + TYPE_ID) != LARGE_STRING ||
        data.buffers_end - data.buffers != 48 ||
        !objects_read(python, &offsets, objects_word(python, data.buffers + 16), sizeof offsets) ||
        !objects_read(python, &chunk->text, objects_word(python, data.buffers + 32),
                      sizeof chunk->text))
        return false;
    chunk->rows = data.length;
    chunk->offsets = offsets.start + 8 * data.offset;
    return !((data.length | data.offset) >> 40) && 8 * (data.offset + data.length) < offsets.bytes;
}

static chunk_list chunks_of(struct interpreter *python, uintptr_t object)
{
    chunk_list chunks = {0};
    const struct python_type *type = objects_type_of(python, object);
    /* It has a shared pointer, and then the same pointer bare. */
    uintptr_t words[8], array = 0;
    if (type->sort != SORT_CHUNKED_ARRAY || !objects_read(python, words, object, sizeof words))
        return chunks;
    for (size_t i = 2; i + 2 < COUNT_OF(words) && !array; i++)
        array = words[i] == words[i + 2] && words[i + 1] ? words[i] : 0;
    uintptr_t first = objects_word(python, array), end = objects_word(python, array + 8);
    for (uintptr_t next = first; next < end && (end - first) / 16 <= MOST_CHUNKS; next += 16)
        if (!read_chunk(python, objects_word(python, next), LIST_ADD(python->pool, chunks)))
            return (chunk_list){0};
    return chunks;
}

typedef void string_visitor(struct interpreter *python, void *argument, const char *text,
                            struct python_value value);

ALWAYS_INLINE bool visit_rows(struct interpreter *python, const struct chunk *chunk, uint64_t first,
                              string_visitor *visit, void *argument)
{
    uint64_t offsets[ROWS_AT_ONCE + 1];
    uint64_t rows = chunk->rows - first < ROWS_AT_ONCE ? chunk->rows - first : ROWS_AT_ONCE;
    bool valid = objects_read(python, offsets, chunk->offsets + 8 * first, 8 * (rows + 1));
    for (size_t i = 0; i < rows; i++)
        valid &= offsets[i] <= offsets[i + 1];
    uint64_t bytes = offsets[rows] - offsets[0];
    if (!valid || offsets[rows] > chunk->text.bytes || bytes > MOST_TEXT_BYTES)
        return false;
    char *text = pool_malloc(bytes + VALUE_PADDING);
    valid = !bytes || objects_read(python, text, chunk->text.start + offsets[0], bytes);
    for (size_t i = 0; i < rows && valid; i++)
        visit(python, argument, text + (offsets[i] - offsets[0]),
              (struct python_value){chunk->text.start + offsets[i],
                                    (uint32_t)(offsets[i + 1] - offsets[i]), VALUE_UTF8});
    free(text);
    return valid;
}

/* Visits the `part`th of every so many batches of rows. */
ALWAYS_INLINE bool visit_strings(struct interpreter *python, chunk_list chunks, size_t part,
                                 size_t parts, string_visitor *visit, void *argument)
{
    size_t batch = 0;
    LIST_EACH (chunk, chunks)
        for (uint64_t first = 0; first < chunk->rows; first += ROWS_AT_ONCE)
            if (batch++ % parts == part && (examination_is_overdue(python->examination) ||
                                            !visit_rows(python, chunk, first, visit, argument)))
                return false;
    return true;
}

struct label_list {
    LIST(const char *) texts;
};

static void add_label(struct interpreter *python, void *argument, const char *text,
                      struct python_value value)
{
    struct label_list *labels = argument;
    if (labels->texts.count < MOST_LABELS)
        *LIST_ADD(python->pool, labels->texts) = objects_quote(
            python->pool, phrase_as_utf8(python->pool, pool_format(python->pool, "%.*s",
                                                                   (int)value.bytes, text)));
}

const char **arrow_labels(struct interpreter *python, uintptr_t chunked_array, size_t *count)
{
    struct label_list labels = {0};
    bool valid = visit_strings(python, chunks_of(python, chunked_array), 0, 1, add_label, &labels);
    *count = valid ? labels.texts.count : 0;
    return labels.texts.items;
}

struct counter {
    struct interpreter python;
    struct pool pool;
    chunk_list chunks;
    size_t part, parts;
    struct repeats repeats;
    bool valid;
    char apart[CREW_APART_BYTES];
};

static inline void add_value(struct interpreter *python, void *repeats, const char *text,
                             struct python_value value)
{
    values_add(python, repeats, text, value, 1, value.bytes);
}

static void *count_part(void *argument)
{
    struct counter *counter = argument;
    counter->valid = visit_strings(&counter->python, counter->chunks, counter->part, counter->parts,
                                   add_value, &counter->repeats);
    return NULL;
}

static bool count_strings(struct interpreter *python, chunk_list chunks, struct pool *pool,
                          struct repeats *repeats)
{
    uint64_t bytes = 0;
    LIST_EACH (chunk, chunks)
        bytes += 8 * chunk->rows + chunk->text.bytes;
    struct counter counters[CREW_MOST_MEMBERS];
    size_t count = examination_crew_size(python->examination, bytes);
    for (size_t i = 0; i < count; i++)
        counters[i] = (struct counter){{python->examination, .pool = &counters[i].pool},
                                       .chunks = chunks,
                                       .part = i,
                                       .parts = count};
    crew_run(count_part, counters, count, sizeof *counters);
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= counters[i].valid;
        repeats_absorb(repeats, pool, counters[i].repeats);
        pool_adopt(pool, &counters[i].pool);
    }
    return valid;
}

/* What is live in the pool that a column of so many bytes comes from; 0 if that is not known. */
static uint64_t live_bytes_of_pool(struct interpreter *python, const struct buffer *buffer,
                                   uint64_t column_bytes)
{
    enum { ALIGNMENT = 64, STATISTICS = 64 };
    struct pool_statistics pool;
    return buffer->alignment == ALIGNMENT &&
                   objects_read(python, &pool, buffer->pool + STATISTICS, sizeof pool) &&
                   column_bytes <= pool.live_bytes && pool.live_bytes <= pool.most_bytes &&
                   pool.most_bytes <= pool.all_bytes && !(pool.most_bytes >> ADDRESS_BITS)
               ? pool.live_bytes
               : 0;
}

void arrow_write_column(struct interpreter *python, uintptr_t chunked_array, const char *variable,
                        const char *column)
{
    chunk_list chunks = chunks_of(python, chunked_array);
    const struct examined_block *block =
        chunks.count ? objects_block_at(python, chunks.items->offsets) : NULL;
    void **seen = block ? table_slot(python->pool, &python->arrow_buffers, &chunks.items->offsets,
                                     sizeof(uintptr_t))
                        : NULL;
    if (!seen || *seen)
        return;
    *seen = python;
    struct repeats repeats = {0};
    struct pool tables = {0};
    bool valid = count_strings(python, chunks, &tables, &repeats);
    uint64_t rows = repeats.count, bytes = 8 * rows + repeats.cost;
    json_t *copies = values_describe(python, &repeats);
    pool_release(&tables);
    if (!valid || bytes < DATA_LEAST_BYTES) {
        json_decref(copies);
        return;
    }
    struct view view = {PYTHON_ARROW_COLUMN, variable, column,
                        .array = {chunks.items->offsets, {"str", 'O', 8}, 1, {rows}, rows}};
    json_t *record = records_begin(python, &view, objects_site_of(python, block));
    records_set_total(record, 1, bytes);
    json_object_set_new(record, "repeats", copies);
    uint64_t pool_bytes = live_bytes_of_pool(python, &chunks.items->text, bytes);
    if (pool_bytes)
        json_object_set_new(record, "pool_bytes", json_integer((json_int_t)pool_bytes));
    examination_write(python->examination, "python_data", record);
}
