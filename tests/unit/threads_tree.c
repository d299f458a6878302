/* The calling-context tree: threads that intern the same paths at once get the same nodes. */
#include <pthread.h>
#include <string.h>

#include "context/tree.h"
#include "unit/tap.h"

enum { THREADS = 4, DEPTH = 7, FAN_OUT = 4, PATHS = 1 << 2 * DEPTH };

static struct walker {
    uint32_t stride; /* odd, so that it visits every path, each thread in its own order */
    uint32_t leaves[PATHS];
} walkers[THREADS];

static uint32_t point_of(uint32_t path, int level)
{
    return 1 + (path >> 2 * level) % FAN_OUT;
}

static void *walk(void *argument)
{
    struct walker *walker = argument;
    for (uint32_t i = 0; i < PATHS; i++) {
        uint32_t path = i * walker->stride % PATHS, node = TREE_WHOLE_ROOT;
        for (int level = 0; level < DEPTH; level++)
            node = tree_intern(node, point_of(path, level));
        walker->leaves[path] = node;
    }
    return NULL;
}

static bool spells(uint32_t node, uint32_t path)
{
    for (int level = DEPTH - 1; level >= 0; level--) {
        struct tree_node found = tree_get(node);
        if (found.point != point_of(path, level))
            return false;
        node = found.parent;
    }
    return node == TREE_WHOLE_ROOT;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        walkers[i].stride = 1 + 2 * i * i * 97;
        pthread_create(&threads[i], NULL, walk, &walkers[i]);
    }
    bool same = true, right = true;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        same &= memcmp(walkers[i].leaves, walkers[0].leaves, sizeof walkers[i].leaves) == 0;
    }
    for (uint32_t path = 0; path < PATHS; path++)
        right &= spells(walkers[0].leaves[path], path);
    ok(same, "every thread has the same node for a path");
    ok(right, "each node leads back along its path");
    ok(tree_children.count == (PATHS * FAN_OUT - FAN_OUT) / (FAN_OUT - 1),
       "no node is there twice");
    return done_testing();
}
