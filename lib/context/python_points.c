#include "context/python_points.h"

#include "base/lock.h"
#include "base/memory.h"
#include "values/mixer.h"

enum { TEXT_BYTES = 4096, MOST_TABLE_BYTES = 16 << 20, MOST_PLACES = 1 << 20 };

static struct index points; /* by the hash of a place, and by that of a line's description */
static struct lock lock;
static struct python_point left_out;

static uint64_t mix_text(uint64_t hash, const char *text)
{
    while (*text)
        hash = mixer_chain(hash, (unsigned char)*text++);
    return mixer_chain(hash, 0);
}

/* Of what its code refers to. A test of the pages is much quicker than the kernel's copy. */
static bool read_part(const struct python_place *place, void *into, uintptr_t address, size_t bytes)
{
    if (!place->is_held || !memory_is_readable(address, bytes))
        return memory_read(into, address, bytes);
    memcpy(into, (const void *)address, bytes);
    return true;
}

static bool read_str(const struct python *python, const struct python_place *place,
                     uintptr_t address, char text[TEXT_BYTES])
{
    char header[PYTHON_STR_STATE + 1], characters[TEXT_BYTES];
    if (!read_part(place, header, address, sizeof header))
        return false;
    struct python_str str = python_str_of(python, header);
    if (str.width && str.length > TEXT_BYTES / str.width)
        str.length = TEXT_BYTES / str.width;
    if (!str.width || !read_part(place, characters, address + str.offset, str.length * str.width))
        return false;
    python_encode(text, TEXT_BYTES, characters, str);
    return true;
}

/* ---- Line tables. Instructions without a line are given the last one before them. */

/* 3.10: pairs of a length in bytes and a step in lines. */
static int64_t line_by_pairs(const uint8_t *next, const uint8_t *end, int64_t offset)
{
    int64_t line = 0;
    for (; offset >= 0 && next + 1 < end; next += 2) {
        line += (int8_t)next[1] == INT8_MIN ? 0 : (int8_t)next[1];
        offset -= next[0];
    }
    return line;
}

/* Later: entries that start at a byte with the top bit, which holds their form and length. */
static int64_t line_by_entries(const uint8_t *next, const uint8_t *end, int64_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
    int64_t line = 0;
    while (offset >= 0 && next < end) {
        int form = *next >> 3 & 15;
        offset -= 2 * ((*next++ & 7) + 1L);
        if (form >= SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        int64_t step = 0;
        for (int shift = 0; form >= NO_COLUMNS && form < NO_LINE && next < end && shift < 36;
             shift += 6) {
            step |= (int64_t)(*next & 63) << shift;
            if (!(*next++ & 64))
                break;
        }
        line += step & 1 ? -(step >> 1) : step >> 1;
        while (next < end && *next < 128)
            next++;
    }
    return line;
}

static uint64_t line_of(const struct python *python, const struct python_place *place)
{
    uint64_t bytes = 0;
    if (!read_part(place, &bytes, place->lines + PYTHON_OBJECT_SIZE, sizeof bytes) ||
        bytes > MOST_TABLE_BYTES)
        return 0;
    uint8_t *table = heap_allocate(HEAP_CONTEXTS, bytes + 1);
    int64_t line = 0;
    if (table && read_part(place, table, place->lines + PYTHON_BYTES_DATA, bytes))
        line = place->first_line + (python->minor == 10 ? line_by_pairs : line_by_entries)(
                                       table, table + bytes, place->offset);
    heap_free(HEAP_CONTEXTS, table);
    return line > 0 && line <= INT32_MAX ? (uint64_t)line : 0;
}

/* ---- Points */

static uint32_t add_place(const char *function, const char *file, uint64_t line)
{
    struct record record = {0};
    record_open_object(&record, NULL);
    record_text(&record, "function", function);
    record_text(&record, "file", file);
    record_count(&record, "line", line);
    record_close_object(&record);
    char *text = record.failed ? NULL : heap_allocate(HEAP_CONTEXTS, record.length + 1);
    struct module_place place = {.record_bytes = (uint32_t)record.length, .record = text};
    if (text)
        memcpy(text, record.text, record.length);
    record_discard(&record);
    return text ? points_add_place(place) : 0;
}

/* The interpreter's own frame around a call of __init__. */
static bool is_shim(const char *file)
{
    return !strcmp(file, "<shim>") || !strcmp(file, "__init__");
}

static bool is_importer(const char *file)
{
    return strstr(file, "importlib._bootstrap");
}

/* All the instructions of a line share a point, however the interpreter specializes them. */
static struct python_point *point_of_line(const struct python *python,
                                          const struct python_place *place)
{
    char function[TEXT_BYTES], file[TEXT_BYTES];
    if (!read_str(python, place, place->name, function) ||
        !read_str(python, place, place->file, file) || is_shim(file))
        return &left_out;
    uint64_t line = line_of(python, place);
    uint64_t of_function =
        mixer_chain(mix_text(mix_text(0, function), file), (uint32_t)place->first_line);
    uint64_t key = mixer_chain(of_function, line) | 1;
    struct python_point *point = (struct python_point *)index_find(&points, key);
    if (point || !(point = heap_allocate(HEAP_CONTEXTS, sizeof *point)))
        return point;
    *point = (struct python_point){{.id = add_place(function, file, line),
                                    .rule = {RULE_CALL, .function = (uint32_t)of_function}},
                                   .own = !python_is_installed(file),
                                   .imports = is_importer(file)};
    return point->point.id && index_store(&points, HEAP_CONTEXTS, key, (uintptr_t)point) ? point
                                                                                         : NULL;
}

static struct python_point *owner_of_file(const struct python *python,
                                          const struct python_place *place)
{
    static struct python_point own = {.own = true}, imports = {.imports = true};
    char file[TEXT_BYTES];
    if (!read_str(python, place, place->file, file) || is_shim(file))
        return &left_out;
    if (!is_importer(file))
        return python_is_installed(file) ? &left_out : &own;
    if (!imports.point.id)
        imports.point.id = add_place(PYTHON_IMPORT, "<frozen importlib._bootstrap>", 0);
    return imports.point.id ? &imports : NULL;
}

typedef struct python_point *point_maker(const struct python *python,
                                         const struct python_place *place);

uint64_t python_place_key(const struct python_place *place, int32_t offset)
{
    uint64_t key = mixer_chain(mixer_chain(place->code, place->size << 32), place->file);
    key = mixer_chain(mixer_chain(key, place->name), place->lines);
    return mixer_chain(key, (uint64_t)place->first_line << 32 ^ (uint32_t)offset);
}

ALWAYS_INLINE struct python_point *find(const struct python *python,
                                        const struct python_place *place, int32_t offset,
                                        point_maker *make)
{
    uint64_t key = python_place_key(place, offset);
    struct python_point *point = (struct python_point *)index_find(&points, key | 1);
    if (!point && points.count >= MOST_PLACES) /* a program that compiles code without end */
        return &left_out;
    if (point || !make)
        return point;
    lock_acquire(&lock);
    point = make(python, place);
    if (point && !index_store(&points, HEAP_CONTEXTS, key | 1, (uintptr_t)point))
        point = NULL;
    lock_release(&lock);
    return point;
}

struct python_point *python_point_at(const struct python *python, const struct python_place *place,
                                     bool adding)
{
    return find(python, place, place->offset, adding ? point_of_line : NULL);
}

const struct python_point *python_owner_at(const struct python *python,
                                           const struct python_place *place, bool adding)
{
    return find(python, place, INT32_MIN, adding ? owner_of_file : NULL);
}
