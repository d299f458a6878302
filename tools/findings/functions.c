#include "findings/functions.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/names.h"

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

function_list functions_list(struct model *model)
{
    function_list names = {0};
    struct table seen = {0};
    LIST_EACH (context, model->contexts) {
        LIST_EACH (frame, (*context)->stack) {
            const char *name = names_of_frame(&model->pool, frame);
            void **slot = table_slot(&model->pool, &seen, name, strlen(name));
            if (!*slot)
                *LIST_ADD(&model->pool, names) = name;
            *slot = model;
        }
    }
    LIST_SORT(names, compare_names);
    return names;
}

const bool *functions_passed_through(struct model *model, const struct table *names)
{
    bool *passes = pool_allocate(&model->pool, model->contexts.count, sizeof *passes);
    LIST_EACH (context, model->contexts) {
        LIST_EACH (frame, (*context)->stack) {
            const char *name = names_of_frame(&model->pool, frame);
            if (table_find(names, name, strlen(name)))
                passes[(*context)->index] = true;
        }
    }
    return passes;
}

bool functions_match(struct pool *pool, const char *glob, const char *name)
{
    return !strcmp(glob, name) || !fnmatch(glob, name, 0) ||
           (strchr(name, '(') && !fnmatch(pool_format(pool, "%s(*", glob), name, 0));
}
