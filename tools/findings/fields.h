/* The fields of a record that are constant or narrow. */
#ifndef REDSPY_FINDINGS_FIELDS_H
#define REDSPY_FINDINGS_FIELDS_H

#include "findings/dialect.h"
#include "profile/scan.h"

struct field {
    const char *name; /* of the declared member, or NULL */
    uint64_t offset, size;
    const char *narrow_type; /* NULL if it is constant */
    bool is_element;         /* only a part of the array of that name */
    bool zero;               /* a constant that is 0 */
};

struct field_list {
    enum dialect dialect;
    uint64_t stride, savable_bytes; /* of one record */
    size_t count;
    struct field fields[SCAN_MAX_STRIDE / 4];
};

/*
 * False unless there are records whose fields would save enough to advise. `declared` may be NULL.
 */
bool fields_find(const struct content_figures *figures, const struct declared_type *declared,
                 enum dialect dialect, struct field_list *list);

/* Makes the columns of `sum` cover the records of `more` too, whatever their stride. It is left
 * with none if `more` has none. */
void fields_merge(struct content_figures *sum, const struct content_figures *more);

#endif
