/* Lists that grow in a source's working memory. They start zeroed. */
#ifndef REDSPY_MEASURE_LIST_H
#define REDSPY_MEASURE_LIST_H

#include "measure/source.h"

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

/* Room for one more item, or NULL with the list untouched. */
static inline void *list_grow(struct source *source, void *items, size_t count, size_t *capacity,
                              size_t item_bytes)
{
    if (count < *capacity)
        return items;
    void *moved = source->resize(items, (2 * count + 32) * item_bytes);
    *capacity = moved ? 2 * count + 32 : *capacity;
    source->out_of_memory |= !moved;
    return moved;
}

/* Adds an item, or else sets source->out_of_memory. */
#define LIST_PUSH(source, list, ...)                                                               \
    do {                                                                                           \
        void *room =                                                                               \
            list_grow(source, (list).items, (list).count, &(list).capacity, sizeof *(list).items); \
        if (room) {                                                                                \
            (list).items = room;                                                                   \
            (list).items[(list).count++] = __VA_ARGS__;                                            \
        }                                                                                          \
    } while (0)

#define LIST_RELEASE(source, list)                                                                 \
    ((source)->resize((list).items, 0), (list).items = NULL, (list).count = (list).capacity = 0)

#endif
