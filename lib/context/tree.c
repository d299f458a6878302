#include "context/tree.h"

#include "base/lock.h"

struct index tree_children;

static struct lock lock;
static struct tree_node *nodes;
static size_t capacity;
static _Atomic uint32_t node_count = TREE_PARTIAL_ROOT + 1;

bool tree_is_full(void)
{
    return atomic_load_explicit(&node_count, memory_order_relaxed) >= TREE_MAX_NODES;
}

static uint32_t add(uint32_t parent, uint32_t point)
{
    uint32_t node = node_count;
    struct tree_node *room = heap_reserve(HEAP_CONTEXTS, nodes, node, &capacity, sizeof *nodes);
    if (!room)
        return 0;
    nodes = room;
    nodes[node] = (struct tree_node){.parent = parent, .point = point};
    if (!index_store(&tree_children, HEAP_CONTEXTS, tree_key(parent, point), node))
        return 0;
    node_count = node + 1;
    return node;
}

uint32_t tree_intern(uint32_t parent, uint32_t point)
{
    uint32_t node = tree_find(parent, point);
    if (node)
        return node;
    lock_acquire(&lock);
    node = tree_find(parent, point);
    if (!node)
        node = add(parent, point);
    lock_release(&lock);
    return node;
}

void tree_publish(struct tables *tables)
{
    tables->tree_nodes = (uintptr_t)&nodes;
}

struct tree_node tree_get(uint32_t node)
{
    lock_acquire(&lock);
    struct tree_node copy = nodes[node];
    lock_release(&lock);
    return copy;
}

void tree_mark_written(uint32_t node, uint32_t edition)
{
    lock_acquire(&lock);
    nodes[node].written_edition = edition;
    lock_release(&lock);
}
