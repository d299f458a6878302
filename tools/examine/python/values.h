/* Counts the values of str and bytes objects, and shows the commonest as Python would. */
#ifndef REDSPY_EXAMINE_PYTHON_VALUES_H
#define REDSPY_EXAMINE_PYTHON_VALUES_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "examine/python/objects.h"
#include "examine/repeats.h"

/* Characters or bytes in the host. */
struct python_value {
    uintptr_t address;
    uint32_t bytes;
    uint8_t width; /* as of a str; 0 for bytes; or one of these */
};

enum { VALUE_UTF8 = 8, VALUE_UNSHOWN };
enum { VALUE_MOST_BYTES = 1 << 20 };
enum { VALUE_PADDING = 16 }; /* so many bytes of any content must be readable */

/* Short values of mixed lengths are padded alike, or the hash's branches would be mispredicted. */
ALWAYS_INLINE uint64_t values_hash(const void *content, struct python_value value)
{
    static const uint8_t masks[2 * VALUE_PADDING] = {[0 ... VALUE_PADDING - 1] = UINT8_MAX};
    if (value.bytes > VALUE_PADDING)
        return XXH3_64bits_withSeed(content, value.bytes, value.width);
    uint64_t words[2], mask[2];
    memcpy(words, content, sizeof words);
    memcpy(mask, masks + VALUE_PADDING - value.bytes, sizeof mask);
    return XXH3_64bits((uint64_t[]){words[0] & mask[0], words[1] & mask[1]}, sizeof words) +
           (value.bytes << 8 | value.width) * GOLDEN_FACTOR;
}

/* `count` references to a value whose `content` takes `bytes` of memory, or 0 if that is shared. */
ALWAYS_INLINE void values_add(struct interpreter *python, struct repeats *repeats,
                              const void *content, struct python_value value, uint64_t count,
                              uint64_t bytes)
{
    repeats_add(repeats, python->pool,
                (struct repeat){values_hash(content, value), count, value.address, value.bytes,
                                (uint32_t)bytes, value.width});
}

/* Where an object's value lies in it. Objects of other types are equal only to themselves. */
ALWAYS_INLINE struct python_value values_in_object(const struct interpreter *python,
                                                   const char *object, enum sort sort)
{
    uint64_t length;
    memcpy(&length, object + PYTHON_OBJECT_SIZE, sizeof length);
    struct python_str str =
        sort == SORT_STR ? python_str_of(&python->layout, object) : (struct python_str){0};
    if (str.width && length < VALUE_MOST_BYTES && length * str.width < VALUE_MOST_BYTES)
        return (struct python_value){str.offset, (uint32_t)(length * str.width),
                                     (uint8_t)str.width};
    if (sort == SORT_BYTES && length < VALUE_MOST_BYTES)
        return (struct python_value){PYTHON_BYTES_DATA, (uint32_t)length, 0};
    return (struct python_value){sort == SORT_FLOAT ? PYTHON_OBJECT_SIZE : 0, 8, VALUE_UNSHOWN};
}

ALWAYS_INLINE void values_add_object(struct interpreter *python, struct repeats *repeats,
                                     uintptr_t address, const char *object,
                                     struct python_value value, uint64_t references, uint64_t bytes)
{
    uintptr_t identity[VALUE_PADDING / sizeof address] = {address};
    const void *content = value.address ? (const void *)(object + value.address) : identity;
    value.address += address;
    values_add(python, repeats, content, value, references, bytes);
}

/* The member "repeats", or NULL if nothing was added. */
json_t *values_describe(struct interpreter *python, const struct repeats *repeats);

#endif
