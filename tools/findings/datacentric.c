#include "findings/datacentric.h"

#include "findings/memory.h"
#include "findings/trends.h"

struct builder {
    struct pool *pool;
    struct data_view *view;
    struct table sites;
};

static void add(struct builder *builder, const struct object *object, const char *name,
                uint64_t bytes)
{
    if (!bytes)
        return;
    enum object_kind kind = object->kind == OBJECT_MAPPED ? OBJECT_HEAP : object->kind;
    struct data_branch *branch = &builder->view->branches[kind];
    const void *key[] = {branch, object->context, object->variable,
                         (object->context && !object->python) || object->variable ? NULL : name};
    void **slot = table_slot(builder->pool, &builder->sites, key, sizeof key);
    if (!*slot) {
        struct data_site *site = POOL_NEW(builder->pool, struct data_site);
        *site = (struct data_site){.object = object, .name = name, .order = branch->sites.count};
        *slot = *LIST_ADD(builder->pool, branch->sites) = site;
    }
    struct data_site *site = *slot;
    uint64_t growth = bytes > site->bytes ? bytes - site->bytes : 0;
    site->bytes += growth;
    branch->bytes += growth;
    builder->view->bytes += growth;
}

static int compare_sites(const void *left, const void *right)
{
    const struct data_site *a = *(struct data_site *const *)left;
    const struct data_site *b = *(struct data_site *const *)right;
    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : ORDER(a->order, b->order);
}

const struct data_view *datacentric_build(const struct report *report)
{
    struct pool *pool = &report->model->pool;
    struct builder builder = {.pool = pool, .view = POOL_NEW(pool, struct data_view)};
    LIST_EACH (site, report->memory->findings)
        add(&builder, (*site)->object, (*site)->object->name, (*site)->savable_bytes);
    LIST_EACH (process, report->model->processes)
        LIST_EACH (call, (*process)->arrays)
            if ((*call)->reported || report->options.all)
                add(&builder, &(*call)->object, (*call)->name, trends_redundant_bytes(*call));
    for (size_t i = 0; i < COUNT_OF(builder.view->branches); i++)
        LIST_SORT(builder.view->branches[i].sites, compare_sites);
    return builder.view;
}
