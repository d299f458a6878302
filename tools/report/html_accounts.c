#include "report/html_accounts.h"

#include "findings/account.h"
#include "report/json_values.h"

/* Beside each process's peak, so many snapshots are kept: in all, and of one process. */
enum { MOST_ACCOUNTS = 300, MOST_OF_A_PROCESS = 60 };
enum { FIRST_SITES = 500, OTHER_SITES = 50, LEAST_PART = 1000 };

struct builder {
    struct json_document document;
    struct table site_indexes;
    json_t *accounts, *sites;
};

static size_t index_of_site(struct builder *builder, const struct account_entry *entry)
{
    struct pool *pool = &builder->document.pool;
    void **slot = table_slot(pool, &builder->site_indexes, &entry->site, sizeof(void *));
    if (!*slot) {
        size_t *index = *slot = POOL_NEW(pool, size_t);
        const struct element *element = &entry->element;
        *index = json_array_size(builder->sites);
        json_array_append_new(
            builder->sites, json_pack("{ss so so so sb}", "id", entry->site->id, "object",
                                      json_of_object(&builder->document, entry->object), "name",
                                      json_of_text(memory_site_name(entry->object)), "type",
                                      json_of_text(element->name), "declared", element->declared));
    }
    return *(size_t *)*slot;
}

static json_t *json_of_row(struct builder *builder, const struct account_row *row)
{
    json_t *json = json_pack("{so so so so ss? sb}", "bytes", json_of_count(row->bytes),
                             "savable_bytes", json_of_count(row->savable_bytes), "unsure_bytes",
                             json_of_count(row->unsure_bytes), "finding",
                             json_of_count(row->finding ? row->finding->rank : MODEL_UNKNOWN),
                             "status", row->status, "unread", row->unread);
    const struct account_entry *entry = row->entry;
    json_object_update_new(
        json, entry
                  ? json_pack("{so so so sb}", "site", json_of_count(index_of_site(builder, entry)),
                              "blocks", json_of_count(entry->total.blocks), "reserved_bytes",
                              json_of_count(entry->total.bytes), "estimated", entry->estimated)
                  : json_pack("{ss}", "label", row->label));
    return json;
}

static void add_account(struct builder *builder, const struct account *account)
{
    if (!account->snapshot)
        return;
    const struct report *report = builder->document.report;
    bool first = account == report->accounts->largest, whole = first && report->options.all;
    struct pool pool = {0};
    size_t most = first ? FIRST_SITES : OTHER_SITES;
    account_row_list rows = account_rows(&pool, report, account, whole ? SIZE_MAX : most,
                                         whole ? 0 : account->snapshot->rss_bytes / LEAST_PART);
    json_t *list = json_array();
    LIST_EACH (row, rows)
        json_array_append_new(list, json_of_row(builder, row));
    json_array_append_new(builder->accounts,
                          json_pack("{so so so}", "process", json_of_count(account->process->index),
                                    "snapshot", json_of_count(account->snapshot->index), "rows",
                                    list));
    pool_release(&pool);
}

/* One of at most `turns` snapshots, evenly spread and with the last among them; else NULL. */
static const struct snapshot *snapshot_in_turn(const struct process *process, size_t turn,
                                               size_t turns)
{
    size_t count = process->scan ? process->scan->snapshots.count : 0;
    if (turn >= count)
        return NULL;
    return process->scan->snapshots.items[count <= turns ? turn : (turn + 1) * count / turns - 1];
}

static void add_other_moments(struct builder *builder)
{
    const struct report *report = builder->document.report;
    size_t count = report->model->processes.count, turns = count ? MOST_ACCOUNTS / count : 0;
    turns = turns < MOST_OF_A_PROCESS ? turns : MOST_OF_A_PROCESS;
    for (size_t turn = 0; turn < turns; turn++) {
        struct pool pool = {0};
        const struct snapshot **chosen = pool_allocate(&pool, count, sizeof(void *));
        for (size_t i = 0; i < count; i++) {
            const struct snapshot *snapshot =
                snapshot_in_turn(report->model->processes.items[i], turn, turns);
            chosen[i] = snapshot == report->accounts->of[i].snapshot ? NULL : snapshot;
        }
        const struct accounts *accounts = account_build_at(&pool, report, chosen);
        for (size_t i = 0; i < count; i++)
            add_account(builder, &accounts->of[i]);
        pool_release(&pool);
    }
}

void html_accounts_add(json_t *json, const struct report *report)
{
    struct builder builder = {.document = {.report = report, .indexes_contexts = true},
                              .accounts = json_array(),
                              .sites = json_array()};
    const struct accounts *shown = report->accounts;
    if (shown->largest)
        add_account(&builder, shown->largest);
    for (size_t i = 0; i < report->model->processes.count; i++)
        if (!shown->largest || shown->largest->process->index != i)
            add_account(&builder, &shown->of[i]);
    /* With --snapshot, the findings of other moments have been dropped. */
    if (!report->options.snapshot)
        add_other_moments(&builder);
    json_object_set_new(json, "accounts", builder.accounts);
    json_object_set_new(json, "sites", builder.sites);
    json_document_release(&builder.document);
}
