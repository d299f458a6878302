#include "findings/python_joins.h"

#include <string.h>

#include "findings/python_advice.h"

struct column {
    struct live_site *piece;
    const char *old_dtype,
        *new_dtype; /* the new one is NULL for a category, which is never joined */
    bool changes;
};

typedef LIST(struct column) column_list;

static struct column column_of(struct live_site *piece)
{
    const struct python_data *data = piece->object.python;
    const char *dtype = data->element.name;
    if (data->repeats.count)
        return python_advice_saving(data) ? (struct column){piece, dtype, NULL, true}
                                          : (struct column){piece, dtype, dtype, false};
    struct claim narrow =
        patterns_judge(data->contents, &data->element, DIALECT_NUMPY).of[PATTERN_NARROW];
    return narrow.savable_bytes
               ? (struct column){piece, dtype, narrow.narrow_type.name + strlen("np."), true}
               : (struct column){piece, dtype, dtype, false};
}

static bool ends_alone(column_list columns, const struct column *column)
{
    LIST_EACH (other, columns)
        if (other != column && other->new_dtype && column->new_dtype &&
            !strcmp(other->new_dtype, column->new_dtype))
            return false;
    return true;
}

/* One that stays as it is has no finding, so the credit goes to one that leaves it. */
static struct live_site *credited_piece(column_list columns, const struct column *column)
{
    if (column->changes)
        return column->piece;
    LIST_EACH (other, columns)
        if (other->changes && !strcmp(other->old_dtype, column->old_dtype) &&
            ends_alone(columns, other))
            return other->piece;
    return NULL;
}

void python_joins_spare(struct pool *scratch, site_pieces pieces)
{
    column_list columns = {0};
    LIST_EACH (piece, pieces)
        *LIST_ADD(scratch, columns) = column_of(*piece);
    LIST_EACH (column, columns) {
        struct live_site *piece =
            ends_alone(columns, column) ? credited_piece(columns, column) : NULL;
        if (piece)
            piece->needless_bytes += column->piece->total.resident_bytes;
    }
}
