/* The calling-context tree: a node for each distinct path of code points from a root. */
#ifndef REDSPY_CONTEXT_TREE_H
#define REDSPY_CONTEXT_TREE_H

#include "base/index.h"
#include "measure/tables.h"

/* With this many nodes the tree is full. It then holds about 45 MiB. */
enum { TREE_MAX_NODES = 1 << 20 };

extern HIDDEN struct index tree_children;

ALWAYS_INLINE uint64_t tree_key(uint32_t parent, uint32_t point)
{
    return (uint64_t)parent << 32 | point;
}

/* The child, or 0. Lock-free. */
ALWAYS_INLINE uint32_t tree_find(uint32_t parent, uint32_t point)
{
    return (uint32_t)index_find(&tree_children, tree_key(parent, point));
}

bool tree_is_full(void); /* lock-free */

/* The rest need a session. */

/* The child, added if need be, even to a full tree. 0 if memory ran out. */
uint32_t tree_intern(uint32_t parent, uint32_t point);

void tree_publish(struct tables *tables);
struct tree_node tree_get(uint32_t node);
void tree_mark_written(uint32_t node, uint32_t edition);

#endif
