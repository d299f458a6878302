/* Reads CPython's objects. Any address may be passed: what is not there is 0, NULL or empty. */
#ifndef REDSPY_EXAMINE_PYTHON_OBJECTS_H
#define REDSPY_EXAMINE_PYTHON_OBJECTS_H

#include "examine/examination.h"
#include "measure/python.h"

/* A subclass is of the sort of its base, but for str, bytes and float. */
enum sort {
    SORT_NONE, /* not an object */
    SORT_OTHER,
    SORT_STR,
    SORT_BYTES,
    SORT_FLOAT,
    SORT_INT,
    SORT_DICT,
    SORT_LIST,
    SORT_TUPLE,
    SORT_CELL,
    SORT_SLICE,
    SORT_MODULE,
    SORT_TYPE,
    SORT_NDARRAY,
    SORT_DATA_FRAME,
    SORT_SERIES,
    SORT_PLACEMENT,
    SORT_CHUNKED_ARRAY,
};

struct python_type {
    uintptr_t address;
    const char *name;
    enum sort sort;
    uint64_t flags, basic_size;
    unsigned header_bytes;   /* that the collector and a managed dict put before an object */
    uint64_t objects, bytes; /* counted in the arenas */
};

enum { OBJECTS_RECENT_TYPES = 256 };

struct interpreter {
    struct examination *examination;
    struct pool *pool;
    struct python layout;
    struct table types_by_address, arrow_buffers;
    LIST(struct python_type *) types;
    struct python_type *recent_types[OBJECTS_RECENT_TYPES];
};

bool objects_read(struct interpreter *python, void *into, uintptr_t address, size_t bytes);
uintptr_t objects_word(struct interpreter *python, uintptr_t address);

/* Neither is ever NULL. */
struct python_type *objects_type_at(struct interpreter *python, uintptr_t address);
const struct python_type *objects_type_of(struct interpreter *python, uintptr_t object);

/* Adds the objects that another reader has counted. Its pool must last. */
void objects_add_counts(struct interpreter *python, const struct interpreter *other);

/* The start of a str in UTF-8, or the digits of a small int; else NULL. */
const char *objects_text(struct interpreter *python, uintptr_t object);
int64_t objects_int(struct interpreter *python, uintptr_t object);

/* A str or a small int as a subscript shows it, or NULL. */
const char *objects_literal(struct interpreter *python, uintptr_t object);
const char *objects_quote(struct pool *pool, const char *text);

struct python_items {
    uintptr_t start;
    uint64_t count, stride;
};

/* Of a list or a tuple. */
struct python_items objects_items(struct interpreter *python, uintptr_t object);

/* Of a dict, with a 0 for each that was deleted; none if it shares its keys. */
struct python_items objects_values(struct interpreter *python, uintptr_t dict);

/* A slot has a name and no key. */
struct python_entry {
    uintptr_t key, value;
    const char *name;
};

typedef LIST(struct python_entry) entry_list;

/* The first few thousand of a dict's entries; an instance's attributes. */
entry_list objects_entries(struct interpreter *python, uintptr_t dict);
entry_list objects_attributes(struct interpreter *python, uintptr_t object);
uintptr_t objects_find(struct interpreter *python, entry_list entries, const char *name);

/* An extension type's first field of a sort. Its place differs between releases. */
uintptr_t objects_field(struct interpreter *python, uintptr_t object, enum sort sort);

/* The block with a listed site that holds an address, or NULL. */
const struct examined_block *objects_block_at(const struct interpreter *python, uintptr_t address);
const struct examined_block *objects_any_block_at(const struct interpreter *python,
                                                  uintptr_t address); /* listed or not */
uint16_t objects_site_of(const struct interpreter *python, const struct examined_block *block);

#endif
