/* The arrays, columns and objects that a Python process held: redspy-python(7) has the record. */
#ifndef REDSPY_PROFILE_PYTHON_H
#define REDSPY_PROFILE_PYTHON_H

#include "profile/python_forms.h"
#include "profile/typed.h"

/* Bytes of one of a snapshot's sites. */
struct python_share {
    const struct live_site *listing; /* NULL for bytes that are in none */
    uint64_t bytes;
};

struct python_data {
    enum python_form form;
    const char *variable, *column; /* either may be NULL; a column is a subscript */
    uint64_t address, block;       /* of the first element, and the number of its block */
    char kind;                     /* of its dtype, by numpy's letter */
    struct declared_type element;
    LIST(uint64_t) shape;
    struct contents *contents;        /* without an object */
    LIST(struct python_share) shares; /* its own bytes, then those of the objects it refers to */
    struct copy_figures repeats;
    uint64_t pool_bytes;    /* all that is live in Arrow's pool; may be MODEL_UNKNOWN */
    bool is_placed_at_copy; /* by findings/python_sites.c */
    bool is_result;         /* of its line, which holds nothing else of weight */
};

static inline bool python_is_column(const struct python_data *data)
{
    return data && (data->form == PYTHON_COLUMN || data->form == PYTHON_ARROW_COLUMN);
}

void python_parse_data(struct record record);

#endif
