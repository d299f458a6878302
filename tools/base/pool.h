/* Memory that is released all at once, and lists that grow in it.
 * Nothing here fails: without memory the command says so and exits. */
#ifndef REDSPY_BASE_POOL_H
#define REDSPY_BASE_POOL_H

#include <stddef.h>

#include "base/compiler.h"

/* Starts zeroed. */
struct pool {
    struct pool_block *newest;
};

/* Zeroed. */
__attribute__((returns_nonnull)) void *pool_allocate(struct pool *pool, size_t count, size_t size);
#define POOL_NEW(pool, type) ((type *)pool_allocate(pool, 1, sizeof(type)))

/* For a table that will be filled, and used at random: asks for huge pages. */
void pool_make_dense(void *memory, size_t bytes);

/* Has the next megabytes of the heap made dense, for work that someone waits for. */
void pool_expect_much(void);

/* Takes all of another's memory, and leaves that empty. */
void pool_adopt(struct pool *pool, struct pool *other);

/* NULL is copied as NULL. */
char *pool_copy(struct pool *pool, const char *text);
__attribute__((format(printf, 2, 3), returns_nonnull)) char *pool_format(struct pool *pool,
                                                                         const char *format, ...);

/* Leaves the pool empty and usable. */
void pool_release(struct pool *pool);

/* malloc that does not fail, for libraries that take an allocator. */
__attribute__((returns_nonnull)) void *pool_malloc(size_t size);

/* A list starts zeroed, and always grows in the same pool. Growing moves its items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

/* Adds a zeroed item, and gives its address. */
#define LIST_ADD(pool, list)                                                                       \
    ((list).items = pool_make_room(pool, (list).items, (list).count, &(list).capacity,             \
                                   sizeof(__typeof__(*(list).items))),                             \
     &(list).items[(list).count++])

/* `item` points to each item in turn. */
#define LIST_EACH(item, list)                                                                      \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */                                 \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         (list).count && (item) < (list).items + (list).count; (item)++)

#define LIST_SORT(list, compare)                                                                   \
    pool_sort((list).items, (list).count, sizeof(__typeof__(*(list).items)), compare)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *pool_make_room(struct pool *pool, void *items, size_t count,
                                                      size_t *capacity, size_t size);
void pool_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
