#include "examine/python/objects.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/phrase.h"

enum { TEXT_BYTES = 256, MOST_ENTRIES = 4096, MOST_BASES = 16, MOST_FIELDS = 16, MOST_SLOTS = 64 };

enum { DICT_KEYS = 32, DICT_VALUES = 40 };

/* PyTypeObject */
enum { TYPE_NAME = 3, TYPE_SIZE = 4, TYPE_FLAGS = 21, TYPE_MEMBERS = 30, TYPE_BASE = 32 };
enum { TYPE_DICT_OFFSET = 36, TYPE_WORDS };
enum {
    INLINE_VALUES = 1 << 2,
    MANAGED_WEAKREF = 1 << 3,
    MANAGED_DICT = 1 << 4,
    HEAP_TYPE = 1 << 9,
    READY = 1 << 12,
    COLLECTED = 1 << 14,
    METATYPE_BIT = 31,
};

bool objects_read(struct interpreter *python, void *into, uintptr_t address, size_t bytes)
{
    return address >= PAGE_BYTES && !(address >> ADDRESS_BITS) &&
           source_copy(python->examination->source, into, address, bytes) == (long)bytes;
}

uintptr_t objects_word(struct interpreter *python, uintptr_t address)
{
    uintptr_t word;
    return objects_read(python, &word, address, sizeof word) ? word : 0;
}

/* ---- Types */

static const char *c_text(struct interpreter *python, uintptr_t address)
{
    char text[TEXT_BYTES] = "";
    source_copy(python->examination->source, text, address, sizeof text - 1);
    return phrase_as_utf8(python->pool, text);
}

static enum sort sort_of(struct interpreter *python, const char *name, uintptr_t base)
{
    static const char *const names[] = {[SORT_STR] = "str",
                                        [SORT_BYTES] = "bytes",
                                        [SORT_FLOAT] = "float",
                                        [SORT_INT] = "int",
                                        [SORT_DICT] = "dict",
                                        [SORT_LIST] = "list",
                                        [SORT_TUPLE] = "tuple",
                                        [SORT_CELL] = "cell",
                                        [SORT_SLICE] = "slice",
                                        [SORT_MODULE] = "module",
                                        [SORT_TYPE] = "type",
                                        [SORT_NDARRAY] = "numpy.ndarray",
                                        [SORT_DATA_FRAME] = "DataFrame",
                                        [SORT_SERIES] = "Series",
                                        [SORT_PLACEMENT] = "pandas._libs.internals.BlockPlacement",
                                        [SORT_CHUNKED_ARRAY] = "pyarrow.lib.ChunkedArray"};
    for (enum sort sort = SORT_STR; sort < COUNT_OF(names); sort++)
        if (!strcmp(name, names[sort]))
            return sort;
    enum sort inherited = objects_type_at(python, base)->sort;
    return inherited > SORT_FLOAT ? inherited : SORT_OTHER;
}

static void read_type(struct interpreter *python, struct python_type *type)
{
    uintptr_t words[TYPE_WORDS];
    if (!objects_read(python, words, type->address, sizeof words) || !(words[TYPE_FLAGS] & READY) ||
        !(objects_word(python, words[1] + TYPE_FLAGS * sizeof *words) >> METATYPE_BIT & 1))
        return;
    type->name = c_text(python, words[TYPE_NAME]);
    type->flags = words[TYPE_FLAGS];
    type->basic_size = words[TYPE_SIZE];
    bool is_managed = python->layout.minor >= 11 && type->flags & (MANAGED_DICT | MANAGED_WEAKREF);
    type->header_bytes = (type->flags & COLLECTED ? 16U : 0) + (is_managed ? 16U : 0);
    type->sort = sort_of(python, type->name, words[TYPE_BASE]);
    *LIST_ADD(python->pool, python->types) = type;
}

/* Most words that could be a type's address are not. A type is too large for the arenas. */
static bool may_be_type(struct interpreter *python, uintptr_t address)
{
    const struct examination *examination = python->examination;
    const struct region *region = regions_from(&examination->regions, address);
    if (examination->regions.count &&
        (region == examination->regions.items + examination->regions.count ||
         region->start > address))
        return false;
    const struct examined_block *block = objects_block_at(python, address);
    return !block || !python_is_arena(&examination->origins.items[block->origin].record);
}

struct python_type *objects_type_at(struct interpreter *python, uintptr_t address)
{
    static struct python_type none;
    if (address % sizeof address || address < PAGE_BYTES || address >> ADDRESS_BITS)
        return &none;
    struct python_type **recent = &python->recent_types[address / 16 % OBJECTS_RECENT_TYPES];
    if (*recent && (*recent)->address == address)
        return *recent;
    if (!table_find(&python->types_by_address, &address, sizeof address) &&
        !may_be_type(python, address))
        return &none;
    void **slot = table_slot(python->pool, &python->types_by_address, &address, sizeof address);
    if (!*slot) {
        struct python_type *type = *slot = POOL_NEW(python->pool, struct python_type);
        type->address = address;
        read_type(python, type);
    }
    return *recent = *slot;
}

const struct python_type *objects_type_of(struct interpreter *python, uintptr_t object)
{
    return objects_type_at(python, objects_word(python, object + PYTHON_OBJECT_TYPE));
}

void objects_add_counts(struct interpreter *python, const struct interpreter *other)
{
    LIST_EACH (each, other->types) {
        void **slot = table_slot(python->pool, &python->types_by_address, &(*each)->address,
                                 sizeof(uintptr_t));
        struct python_type *type = *slot;
        if (!type) {
            *LIST_ADD(python->pool, python->types) = *slot = *each;
            continue;
        }
        type->objects += (*each)->objects;
        type->bytes += (*each)->bytes;
    }
}

/* ---- Values */

/* False unless it is an int that fits. */
static bool read_int(struct interpreter *python, uintptr_t object, int64_t *value)
{
    enum { DIGITS = 24, DIGIT_BITS = 30, MOST_DIGITS = 3 };
    int64_t size = (int64_t)objects_word(python, object + PYTHON_OBJECT_SIZE);
    bool is_old = python->layout.minor < 12, is_negative = is_old ? size < 0 : (size & 3) == 2;
    uint64_t count = !is_old ? (uint64_t)size >> 3 : is_negative ? -(uint64_t)size : (uint64_t)size;
    uint32_t digits[MOST_DIGITS] = {0};
    if (objects_type_of(python, object)->sort != SORT_INT || count > MOST_DIGITS ||
        (count && !objects_read(python, digits, object + DIGITS, count * sizeof *digits)) ||
        digits[2] >> (63 - 2 * DIGIT_BITS))
        return false;
    *value = (int64_t)digits[2] << 2 * DIGIT_BITS | (int64_t)digits[1] << DIGIT_BITS | digits[0];
    *value = is_negative ? -*value : *value;
    return true;
}

int64_t objects_int(struct interpreter *python, uintptr_t object)
{
    int64_t value;
    return read_int(python, object, &value) ? value : 0;
}

const char *objects_text(struct interpreter *python, uintptr_t object)
{
    char header[PYTHON_STR_STATE + 1], characters[TEXT_BYTES], text[TEXT_BYTES];
    enum sort sort = objects_type_of(python, object)->sort;
    int64_t number;
    if (sort == SORT_INT && read_int(python, object, &number))
        return pool_format(python->pool, "%" PRId64, number);
    if (sort != SORT_STR || !objects_read(python, header, object, sizeof header))
        return NULL;
    struct python_str str = python_str_of(&python->layout, header);
    if (str.width && str.length > TEXT_BYTES / str.width)
        str.length = TEXT_BYTES / str.width;
    if (!str.width ||
        !objects_read(python, characters, object + str.offset, str.length * str.width))
        return NULL;
    python_encode(text, sizeof text, characters, str);
    return phrase_as_utf8(python->pool, text);
}

const char *objects_literal(struct interpreter *python, uintptr_t object)
{
    const char *text = objects_text(python, object);
    return text && objects_type_of(python, object)->sort == SORT_STR
               ? objects_quote(python->pool, text)
               : text;
}

const char *objects_quote(struct pool *pool, const char *text)
{
    json_t *string = json_string(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    text = pool_copy(pool, quoted);
    free(quoted);
    json_decref(string);
    return text;
}

/* ---- Containers */

struct python_items objects_items(struct interpreter *python, uintptr_t object)
{
    const struct python_type *type = objects_type_of(python, object);
    uint64_t count = objects_word(python, object + PYTHON_OBJECT_SIZE);
    if (count >> 40 || (type->sort != SORT_LIST && type->sort != SORT_TUPLE))
        return (struct python_items){0};
    return (struct python_items){type->sort == SORT_LIST     ? objects_word(python, object + 24)
                                 : python->layout.minor < 14 ? object + 24
                                                             : object + 32,
                                 count, sizeof object};
}

/* A dict's entries end in a key and a value. Those that were deleted have zeros there. */
static struct python_items entries_in(struct interpreter *python, uintptr_t keys)
{
    enum { GENERAL_KEYS = 0 };
    uint64_t header[5];
    if (!objects_read(python, header, keys, sizeof header))
        return (struct python_items){0};
    bool is_old = python->layout.minor == 10;
    uint64_t count = header[is_old ? 4 : 3], slots = header[1];
    uint64_t index_bytes = is_old ? slots * (slots >> 8 ? slots >> 16 ? 4 : 2 : 1)
                                  : (uint64_t)1 << (header[1] >> 8 & 63);
    return (struct python_items){keys + (is_old ? 40 : 32) + index_bytes, count >> 40 ? 0 : count,
                                 is_old || (header[1] >> 16 & 0xff) == GENERAL_KEYS ? 24 : 16};
}

struct python_items objects_values(struct interpreter *python, uintptr_t dict)
{
    bool is_split = objects_word(python, dict + DICT_VALUES);
    struct python_items values =
        entries_in(python, is_split ? 0 : objects_word(python, dict + DICT_KEYS));
    values.start += values.stride - sizeof dict;
    return values;
}

/* With `values`, the keys are shared by a class's instances, each of which has its own values. */
static entry_list entries_of(struct interpreter *python, uintptr_t keys, uintptr_t values)
{
    entry_list entries = {0};
    struct python_items all = entries_in(python, keys);
    size_t count = all.count < MOST_ENTRIES ? all.count : MOST_ENTRIES,
           words = all.stride / sizeof keys;
    uintptr_t *table = pool_allocate(python->pool, count * words + 1, sizeof *table);
    if (!objects_read(python, table, all.start, count * words * sizeof *table))
        return entries;
    for (size_t i = 0; i < count; i++) {
        const uintptr_t *pair = table + (i + 1) * words - 2;
        uintptr_t value =
            values ? objects_word(python, values + python->layout.at[PYTHON_VALUES_ITEMS] + 8 * i)
                   : pair[1];
        if (pair[0] && value)
            *LIST_ADD(python->pool, entries) = (struct python_entry){pair[0], value, NULL};
    }
    return entries;
}

entry_list objects_entries(struct interpreter *python, uintptr_t dict)
{
    if (objects_type_of(python, dict)->sort != SORT_DICT)
        return (entry_list){0};
    return entries_of(python, objects_word(python, dict + DICT_KEYS),
                      objects_word(python, dict + DICT_VALUES));
}

static entry_list managed_attributes(struct interpreter *python, uintptr_t object,
                                     const struct python_type *type)
{
    unsigned minor = python->layout.minor;
    uintptr_t dict = objects_word(python, object - 24), values = 0;
    if (minor == 11)
        values = objects_word(python, object - 32);
    else if (minor == 12 && dict & 1)
        values = dict + 1;
    else if (minor > 12 && !dict && type->flags & INLINE_VALUES)
        values = object + type->basic_size;
    uintptr_t keys = type->address + python->layout.at[PYTHON_TYPE_SHARED_KEYS];
    return values ? entries_of(python, objects_word(python, keys), values)
                  : objects_entries(python, dict);
}

static void add_slots(struct interpreter *python, uintptr_t object, uintptr_t type,
                      entry_list *entries)
{
    enum { HOLDS_OBJECT = 16 };
    uintptr_t member[5], next = objects_word(python, type + TYPE_MEMBERS * sizeof next);
    for (size_t i = 0;
         i < MOST_SLOTS && objects_read(python, member, next, sizeof member) && member[0];
         i++, next += sizeof member)
        if ((uint32_t)member[1] == HOLDS_OBJECT)
            *LIST_ADD(python->pool, *entries) = (struct python_entry){
                0, objects_word(python, object + member[2]), c_text(python, member[0])};
}

entry_list objects_attributes(struct interpreter *python, uintptr_t object)
{
    const struct python_type *type = objects_type_of(python, object);
    intptr_t offset =
        (intptr_t)objects_word(python, type->address + TYPE_DICT_OFFSET * sizeof offset);
    entry_list entries = {0};
    if (python->layout.minor >= 11 && type->flags & MANAGED_DICT)
        entries = managed_attributes(python, object, type);
    else if (offset > 0)
        entries = objects_entries(python, objects_word(python, object + (uintptr_t)offset));
    for (size_t i = 0; i < MOST_BASES && type->flags & HEAP_TYPE; i++) {
        add_slots(python, object, type->address, &entries);
        type = objects_type_at(python,
                               objects_word(python, type->address + TYPE_BASE * sizeof offset));
    }
    return entries;
}

uintptr_t objects_find(struct interpreter *python, entry_list entries, const char *name)
{
    LIST_EACH (entry, entries) {
        const char *text = entry->key ? objects_text(python, entry->key) : entry->name;
        if (text && !strcmp(text, name))
            return entry->value;
    }
    return 0;
}

uintptr_t objects_field(struct interpreter *python, uintptr_t object, enum sort sort)
{
    size_t words = objects_type_of(python, object)->basic_size / sizeof object;
    for (size_t i = 2; i < words && i < MOST_FIELDS; i++) {
        uintptr_t field = objects_word(python, object + i * sizeof field);
        if (objects_type_of(python, field)->sort == sort)
            return field;
    }
    return 0;
}

/* ---- Blocks */

static int compare_to_block(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct examined_block *block = item;
    return address < block->start ? -1 : address - block->start >= block->bytes;
}

uint16_t objects_site_of(const struct interpreter *python, const struct examined_block *block)
{
    return python->examination->origins.items[block->origin].site;
}

const struct examined_block *objects_any_block_at(const struct interpreter *python,
                                                  uintptr_t address)
{
    const struct examination *examination = python->examination;
    return examination->blocks.count
               ? bsearch(&address, examination->blocks.items, examination->blocks.count,
                         sizeof *examination->blocks.items, compare_to_block)
               : NULL;
}

const struct examined_block *objects_block_at(const struct interpreter *python, uintptr_t address)
{
    const struct examined_block *block = objects_any_block_at(python, address);
    return block && objects_site_of(python, block) != EXAMINED_NO_SITE ? block : NULL;
}
