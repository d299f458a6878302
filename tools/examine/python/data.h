/* What the examiner of Python gathers: arrays, columns and lists, each with its name. */
#ifndef REDSPY_EXAMINE_PYTHON_DATA_H
#define REDSPY_EXAMINE_PYTHON_DATA_H

#include "examine/python/values.h"
#include "profile/python_forms.h"
#include "values/guess.h"

enum {
    DATA_MOST_DIMENSIONS = 8,
    DATA_LEAST_BYTES = BLOCK_LARGE_BYTES,
    DATA_LARGEST_IN_ARENA = 512
};

struct dtype {
    const char *name; /* "float64", "object" */
    char kind;        /* numpy's letter */
    uint64_t size;
};

struct ndarray {
    uintptr_t start;
    struct dtype dtype;
    size_t dimensions; /* 0 if it is none, or is empty */
    uint64_t shape[DATA_MOST_DIMENSIONS], elements;
    int64_t strides[DATA_MOST_DIMENSIONS];
    bool dense; /* it has no gaps */
};

/* Elements at even steps in one block. */
struct view {
    enum python_form form;
    const char *variable; /* NULL if none leads to it */
    const char *column;   /* as a subscript; or NULL */
    struct ndarray array;
    uint64_t whole_bytes; /* of the array that it is a column of, or its own */
    const struct examined_block *block;
    size_t order; /* in which it was found */
};

/* The views of one site, name and dtype, which are judged together. */
struct datum {
    LIST(const struct view *) views;
    uint16_t site;          /* or EXAMINED_NO_SITE, if it is of references */
    struct repeats repeats; /* of the objects that it refers to */
    uint64_t *object_bytes; /* by site: what those take; the last is for no site */
    bool unread;            /* not all of them were seen */
};

/* Adds to a list of bytes by site, which starts as NULL. */
static inline void data_give_bytes(struct interpreter *python, uint64_t **by_site, uint16_t site,
                                   uint64_t bytes)
{
    if (!*by_site)
        *by_site = pool_allocate(python->pool, python->examination->site_count + 1, sizeof bytes);
    (*by_site)[site] += bytes;
}

struct data {
    struct interpreter *python;
    LIST(struct view) views;
    LIST(struct datum *) list;
    LIST(uintptr_t) arrays; /* every ndarray in the arenas */
    struct table by_name, claims;
};

/* numpy.c */
struct ndarray numpy_array(struct interpreter *python, uintptr_t object);
struct ndarray numpy_column(const struct ndarray *array, size_t axis, uint64_t index);
void numpy_add_view(struct data *data, struct view view);
/* Sorts the views that have been added into data, leaving out those that show others' bytes. */
void numpy_settle(struct data *data);

/* pandas.c: adds the columns of a DataFrame, or the values of a Series. */
/* False if it is only a class of the same name. */
bool pandas_add(struct data *data, uintptr_t object, const char *variable);

/* arrow.c. The first gives labels as subscripts, and the second writes a record at once. */
const char **arrow_labels(struct interpreter *python, uintptr_t chunked_array, size_t *count);
void arrow_write_column(struct interpreter *python, uintptr_t chunked_array, const char *variable,
                        const char *column);

/* variables.c: adds what the user's variables lead to. */
void variables_add(struct data *data);

/*
 * arenas.c: counts pymalloc's objects by type, gives each datum the values that it refers to, lists
 * the arrays, and writes the records of the objects that remain.
 */
void arenas_examine(struct data *data);

/* An object that is too large for the arenas, is static, or has been marked for another datum. */
struct stray {
    uintptr_t address;
    uint64_t references;
    bool is_taken; /* an earlier datum has been credited with it */
};

/* strays.c: gives a datum their values and bytes. It sorts them. */
void strays_add(struct interpreter *python, struct datum *datum, struct stray *strays,
                size_t count);

/* records.c */
json_t *records_begin(const struct interpreter *python, const struct view *view, uint16_t site);
void records_set_total(json_t *record, uint64_t blocks, uint64_t bytes);
void records_set_objects(const struct interpreter *python, json_t *record, const uint64_t *by_site);
void records_write_data(struct data *data);

#endif
