#include "findings/types.h"

#include <math.h>
#include <string.h>

#include "findings/account.h"

struct builder {
    struct pool *pool;
    struct type_table *table;
    struct table by_name;
};

static double distance(const struct snapshot *a, const struct snapshot *b)
{
    return fabs((double)a->account[ACCOUNT_HEAP] - (double)b->account[ACCOUNT_HEAP]) +
           fabs((double)a->rss_bytes - (double)b->rss_bytes);
}

/* One that was examined, and is much like the account's; or NULL. */
static const struct snapshot *examined_near(const struct account *account)
{
    const struct snapshot *nearest = NULL, *wanted = account->snapshot;
    LIST_EACH (snapshot, account->process->scan->snapshots)
        if ((*snapshot)->typed &&
            (!nearest || distance(*snapshot, wanted) < distance(nearest, wanted)))
            nearest = *snapshot;
    return nearest && distance(nearest, wanted) <= (double)wanted->rss_bytes ? nearest : NULL;
}

static void add_row(struct builder *builder, const struct process *process,
                    const struct type_figures *type, enum dialect dialect)
{
    void **slot = table_slot(builder->pool, &builder->by_name, type->name, strlen(type->name));
    if (!*slot)
        *slot = *LIST_ADD(builder->pool, builder->table->rows) =
            POOL_NEW(builder->pool, struct type_row);
    struct type_row *row = *slot;
    bool is_new =
        !row->processes.count || row->processes.items[row->processes.count - 1] != process;
    if (is_new)
        *LIST_ADD(builder->pool, row->processes) = process;
    if (row->figures.name && type->resident_bytes <= row->figures.resident_bytes)
        return;
    row->figures = *type;
    row->members = (member_advice_list){0};
    LIST_EACH (member, type->members) {
        struct member_advice *advice = LIST_ADD(builder->pool, row->members);
        *advice = members_judge(builder->pool, member, type->read_objects, dialect);
        advice->savable_bytes =
            (uint64_t)(((double)member->declared.size - advice->new_size) * (double)type->objects);
    }
}

/* Without an examination, the sites' elements are all that is known. */
static void add_sites(struct builder *builder, const struct account *account)
{
    struct table sums = {0};
    LIST(struct type_figures *) types = {0};
    LIST_EACH (entry, account->entries) {
        const struct declared_type *element = model_element_type((*entry)->object);
        if (!element)
            continue;
        void **slot = table_slot(builder->pool, &sums, element->name, strlen(element->name));
        struct type_figures *type = *slot;
        if (!type) {
            *slot = *LIST_ADD(builder->pool, types) = type =
                POOL_NEW(builder->pool, struct type_figures);
            *type = (struct type_figures){.name = element->name, .size = element->size};
            LIST_EACH (member, element->members)
                *LIST_ADD(builder->pool, type->members) =
                    (struct member_figures){.declared = *member};
        }
        type->objects += (*entry)->total.bytes / element->size;
        type->bytes += (*entry)->total.bytes;
        type->resident_bytes += (*entry)->total.resident_bytes;
        type->estimated |= (*entry)->estimated;
    }
    LIST_EACH (type, types)
        add_row(builder, account->process, *type, DIALECT_C);
}

static uint64_t add_process(struct builder *builder, const struct account *account)
{
    const struct snapshot *examined = examined_near(account);
    uint64_t heap_bytes = account->snapshot->account[ACCOUNT_HEAP];
    double typed_bytes = 0;
    LIST_EACH (entry, account->entries)
        if ((*entry)->object->kind == OBJECT_HEAP && model_element_type((*entry)->object))
            typed_bytes += (double)(*entry)->total.resident_bytes;
    if (!examined) {
        add_sites(builder, account);
        return (uint64_t)fmin(typed_bytes, (double)heap_bytes);
    }
    enum dialect dialect =
        account->entries.count ? dialect_of_object(account->entries.items[0]->object) : DIALECT_C;
    LIST_EACH (type, examined->typed->types) {
        struct type_figures figures = **type;
        figures.estimated |=
            distance(examined, account->snapshot) > (double)examined->rss_bytes / 16;
        add_row(builder, account->process, &figures, dialect);
    }
    double then = (double)examined->account[ACCOUNT_HEAP],
           found = (double)examined->typed->typed_bytes;
    if (then > (double)heap_bytes)
        found *= (double)heap_bytes / then;
    return (uint64_t)fmin(examined == account->snapshot ? found : fmax(typed_bytes, found),
                          (double)heap_bytes);
}

static int compare_rows(const void *left, const void *right)
{
    const struct type_figures *a = &(*(struct type_row *const *)left)->figures;
    const struct type_figures *b = &(*(struct type_row *const *)right)->figures;
    int order = ORDER(b->resident_bytes, a->resident_bytes);
    return order ? order : strcmp(a->name, b->name);
}

const struct type_table *types_build(const struct report *report)
{
    struct model *model = report->model;
    struct builder builder = {&model->pool, POOL_NEW(&model->pool, struct type_table), {0}};
    uint64_t *typed_bytes = builder.table->typed_bytes =
        pool_allocate(&model->pool, model->processes.count + 1, sizeof *typed_bytes);
    for (size_t i = 0; i < model->processes.count; i++) {
        const struct account *account = &report->accounts->of[i];
        typed_bytes[i] = account->snapshot ? add_process(&builder, account) : MODEL_UNKNOWN;
    }
    LIST_SORT(builder.table->rows, compare_rows);
    return builder.table;
}
