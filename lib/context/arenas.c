#include "context/arenas.h"

#include <string.h>

#include "context/python.h"
#include "context/tree.h"
#include "state/session.h"

/* Of the user's, of a package, or one that stands for an import; not of the standard library. */
static bool is_filler(struct module_place place)
{
    const char *line = place.module ? NULL : place.record;
    return line && (!python_is_installed(line) || strstr(line, "-packages/") ||
                    strstr(line, PYTHON_IMPORT));
}

static void cut(void *argument)
{
    context_id *context = argument;
    for (context_id id = *context; id > TREE_PARTIAL_ROOT;) {
        struct tree_node node = tree_get(id);
        if (is_filler(points_place(node.point))) {
            *context = id;
            return;
        }
        id = node.parent;
    }
}

void arenas_cut_context(struct block *mapping, const struct machine_frame *caller)
{
    if (!python_module || mapping->bytes != PYTHON_ARENA_BYTES || mapping->shared)
        return;
    const struct code_point *point = points_find(caller->ip);
    if (point && point->module == python_module)
        session_try(LEDGER_INSTRUMENTATION, cut, &mapping->context);
}
