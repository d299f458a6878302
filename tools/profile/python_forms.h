/* What a "python_data" record can be of. */
#ifndef REDSPY_PROFILE_PYTHON_FORMS_H
#define REDSPY_PROFILE_PYTHON_FORMS_H

enum python_form {
    PYTHON_ARRAY,
    PYTHON_ARRAY_COLUMN,
    PYTHON_COLUMN, /* of a DataFrame, or a Series */
    PYTHON_ARROW_COLUMN,
    PYTHON_LIST,
    PYTHON_OBJECTS, /* in a site's arenas, less those that other data refers to */
};

extern const char *const python_forms[]; /* their names, then NULL */

#endif
