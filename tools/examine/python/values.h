/* Counts the values of str and bytes objects, and shows the commonest as Python would. */
#ifndef REDSPY_EXAMINE_PYTHON_VALUES_H
#define REDSPY_EXAMINE_PYTHON_VALUES_H

#include "examine/python/objects.h"
#include "examine/repeats.h"

/* Characters or bytes in the host. */
struct python_value {
    uintptr_t address;
    uint32_t bytes;
    uint8_t width; /* as of a str; 0 for bytes; or one of these */
};

enum { VALUE_UTF8 = 8, VALUE_UNSHOWN };

/* `count` references to a value whose `content` takes `bytes` of memory, or 0 if that is shared. */
void values_add(struct interpreter *python, struct repeats *repeats, const void *content,
                struct python_value value, uint64_t count, uint64_t bytes);

/* The member "repeats", or NULL if nothing was added. */
json_t *values_describe(struct interpreter *python, const struct repeats *repeats);

#endif
