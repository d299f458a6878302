#include "findings/account.h"

#include <stdlib.h>
#include <string.h>

#include "findings/site_ids.h"
#include "symbols/python.h"

const struct snapshot *account_find_snapshot(const struct process *process, const char *choice)
{
    size_t count = process->scan ? process->scan->snapshots.count : 0;
    if (!count)
        return NULL;
    struct snapshot *const *snapshots = process->scan->snapshots.items;
    if (!strcmp(choice, "last"))
        return snapshots[count - 1];
    if (*choice && !choice[strspn(choice, "0123456789")] && strtoull(choice, NULL, 10) < count)
        return snapshots[strtoull(choice, NULL, 10)];
    const struct snapshot *found = NULL;
    for (size_t i = 0; i < count; i++)
        if (!strcmp(snapshots[i]->label, choice) &&
            (!found || snapshots[i]->rss_bytes >= found->rss_bytes))
            found = snapshots[i];
    return found;
}

/* The most that one look read: at the same block if there was one, or else at the site. */
static uint64_t read_at_any_time(const struct site_records *records, const struct live_site *live)
{
    uint64_t most[2] = {0}; /* by whether it is the same block */
    bool numbered = live->block != MODEL_UNKNOWN;
    LIST_EACH (other, records->listings) {
        uint64_t *read = &most[numbered && (*other)->block == live->block];
        *read = (*other)->read_bytes > *read ? (*other)->read_bytes : *read;
    }
    LIST_EACH (contents, records->contents) {
        uint64_t *read = &most[numbered && (*contents)->block == live->block];
        if (!(*contents)->snapshot && (*contents)->total.resident_bytes > *read)
            *read = (*contents)->total.resident_bytes;
    }
    /* Of many blocks, the largest may have been read while it was the only one. */
    bool by_block = most[true] && (live->total.blocks == 1 || most[true] > most[false]);
    uint64_t read = most[by_block];
    return read < live->total.resident_bytes ? read : live->total.resident_bytes;
}

static struct element element_of(const struct history *history, const struct live_site *live)
{
    if (history->claim.savable_bytes && pattern_table[history->claim.pattern]->judge)
        return history->claim.element;
    const struct declared_type *declared = model_element_type(&live->object);
    const struct contents *chosen = NULL;
    LIST_EACH (contents, history->records->contents)
        if (!chosen || (*contents)->block == live->block || chosen->block != live->block)
            chosen = *contents;
    if (!chosen && !declared)
        return (struct element){0};
    return patterns_element(chosen ? chosen : &(struct contents){.figures.size = 1}, declared);
}

/* NULL if the site was not live then. */
static struct account_entry *entry_of(struct pool *pool, const struct history *history,
                                      const struct snapshot *snapshot)
{
    struct account_entry *entry = NULL;
    LIST_EACH (live, history->records->listings) {
        if ((*live)->snapshot != snapshot)
            continue;
        if (!entry) {
            entry = POOL_NEW(pool, struct account_entry);
            *entry = (struct account_entry){.history = history,
                                            .object = &(*live)->object,
                                            .element = element_of(history, *live)};
        }
        sightings_add_total(&entry->total, (*live)->total);
        entry->read_bytes +=
            (*live)->read_bytes ? (*live)->read_bytes : read_at_any_time(history->records, *live);
        entry->estimated |= (*live)->estimated;
    }
    return entry;
}

static uint64_t unread_in(const struct account_entry *entry)
{
    if (entry->read_bytes >= entry->total.resident_bytes || (entry->estimated && entry->read_bytes))
        return 0;
    return entry->total.resident_bytes - entry->read_bytes;
}

static int compare_entries(const void *left, const void *right)
{
    const struct account_entry *a = *(const struct account_entry *const *)left;
    const struct account_entry *b = *(const struct account_entry *const *)right;
    int order = ORDER(b->total.resident_bytes, a->total.resident_bytes);
    return order ? order : site_ids_order(a->site, b->site);
}

static int compare_sites(const void *left, const void *right)
{
    return compare_entries(&((const struct account_site *)left)->largest,
                           &((const struct account_site *)right)->largest);
}

static void add_site(struct pool *pool, struct accounts *accounts, const struct memory_site *site)
{
    struct account_site sum = {0};
    LIST_EACH (history, site->histories) {
        struct account *account = &accounts->of[(*history)->process->index];
        struct account_entry *entry = entry_of(pool, *history, account->snapshot);
        if (!entry)
            continue;
        entry->site = site;
        *LIST_ADD(pool, account->entries) = entry;
        account->unread_bytes += python_is_inside_package(entry->object) ? 0 : unread_in(entry);
        account->read_bytes += entry->total.resident_bytes - unread_in(entry);
        *LIST_ADD(pool, sum.processes) = account->process;
        if (!sum.largest || entry->total.resident_bytes > sum.largest->total.resident_bytes)
            sum.largest = entry;
    }
    if (sum.largest)
        *LIST_ADD(pool, accounts->sites) = sum;
}

const struct accounts *account_build_at(struct pool *pool, const struct report *report,
                                        const struct snapshot *const *by_process)
{
    const struct model *model = report->model;
    struct accounts *accounts = POOL_NEW(pool, struct accounts);
    accounts->of = pool_allocate(pool, model->processes.count + 1, sizeof *accounts->of);
    LIST_EACH (process, model->processes) {
        struct account *account = &accounts->of[(*process)->index];
        const struct snapshot *snapshot = by_process[(*process)->index];
        *account = (struct account){
            .process = *process, .snapshot = snapshot && snapshot->has_account ? snapshot : NULL};
        if (account->snapshot &&
            (!accounts->largest ||
             (*process)->peak_rss_bytes > accounts->largest->process->peak_rss_bytes))
            accounts->largest = account;
    }
    LIST_EACH (site, report->memory->sites)
        add_site(pool, accounts, *site);
    LIST_EACH (process, model->processes)
        LIST_SORT(accounts->of[(*process)->index].entries, compare_entries);
    LIST_SORT(accounts->sites, compare_sites);
    return accounts;
}

const struct accounts *account_build(const struct report *report, const char *choice)
{
    struct model *model = report->model;
    const struct snapshot **chosen =
        pool_allocate(&model->pool, model->processes.count + 1, sizeof(void *));
    LIST_EACH (process, model->processes)
        chosen[(*process)->index] =
            choice ? account_find_snapshot(*process, choice) : peak_snapshot(*process);
    return account_build_at(&model->pool, report, chosen);
}

static void add_saving(struct account_row *row, const struct report *report,
                       const struct history *history, const struct snapshot *snapshot)
{
    bool counts = memory_counts(history, report->options.all);
    LIST_EACH (point, history->trend)
        if (point->snapshot == snapshot)
            *(counts ? &row->savable_bytes : &row->unsure_bytes) += point->savable_bytes;
}

static struct account_row row_of_site(struct pool *pool, const struct report *report,
                                      const struct account *account,
                                      const struct account_entry *entry)
{
    struct account_row row = {entry->total.resident_bytes, .entry = entry};
    if (entry->history->claim.savable_bytes && entry->site->rank) {
        row.finding = entry->site;
        row.status = pool_format(pool, "#%zu", entry->site->rank);
        add_saving(&row, report, entry->history, account->snapshot);
    } else if (entry->history->claim.savable_bytes) {
        row.status = "little to save";
    } else if (python_is_inside_package(entry->object)) {
        row.status = python_is_import(entry->object->context) ? "an import" : "a package's own";
    } else if (unread_in(entry) > entry->total.resident_bytes / 4) {
        row.status = entry->read_bytes ? "partly read" : "not read";
        row.unread = true;
    } else {
        row.status = entry->estimated ? "no redundancy in a sample" : "no redundancy";
    }
    return row;
}

static struct account_row row_of_freed(struct pool *pool, const struct report *report,
                                       const struct account *account)
{
    struct account_row row = {account->snapshot->account[ACCOUNT_FREE],
                              .label = "freed, kept by the allocator"};
    LIST_EACH (site, report->memory->findings) {
        if ((*site)->object->kind != OBJECT_UNKNOWN)
            continue;
        LIST_EACH (history, (*site)->processes)
            if ((*history)->process == account->process) {
                row.finding = *site;
                row.status = pool_format(pool, "#%zu", (*site)->rank);
                add_saving(&row, report, *history, account->snapshot);
                return row;
            }
    }
    return row;
}

account_row_list account_rows(struct pool *pool, const struct report *report,
                              const struct account *account, size_t most_sites,
                              uint64_t least_bytes)
{
    const struct snapshot *snapshot = account->snapshot;
    account_row_list rows = {0};
    struct account_row smaller = {0};
    LIST_EACH (entry, account->entries) {
        uint64_t bytes = (*entry)->total.resident_bytes;
        if (rows.count < most_sites && bytes && bytes >= least_bytes) {
            struct account_row row = row_of_site(pool, report, account, *entry);
            *LIST_ADD(pool, rows) = row;
            continue;
        }
        smaller.bytes += bytes;
        if ((*entry)->site->rank)
            add_saving(&smaller, report, (*entry)->history, snapshot);
    }
    smaller.label =
        pool_copy(pool, phrase_plural(account->entries.count - rows.count, "smaller site").text);
    const struct account_row parts[] = {
        smaller,
        {snapshot->unread[UNREAD_SCATTERED], .label = "scattered small blocks",
         .status = "not read", .unread = true},
        {snapshot->unread[UNREAD_STATICS], .label = "small static variables", .status = "not read",
         .unread = true},
        {snapshot->unread[UNREAD_INHERITED], .label = "inherited from its parent"},
        {snapshot->account[ACCOUNT_OVERHEAD], .label = "the allocator's headers and rounding"},
        row_of_freed(pool, report, account),
        {snapshot->account[ACCOUNT_STACK], .label = "stacks"},
        {snapshot->account[ACCOUNT_FILE], .label = "code and mapped files"},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].bytes && parts[i].bytes >= least_bytes)
            *LIST_ADD(pool, rows) = parts[i];
    uint64_t rest = snapshot->rss_bytes;
    LIST_EACH (row, rows)
        rest -= row->bytes < rest ? row->bytes : rest;
    if (rest)
        *LIST_ADD(pool, rows) = (struct account_row){rest, .label = "the rest"};
    return rows;
}

const struct process *account_leading_process(const struct report *report)
{
    if (report->accounts->largest)
        return report->accounts->largest->process;
    if (report->memory->leader)
        return report->memory->leader;
    LIST_EACH (process, report->model->processes)
        if ((*process)->peak_rss_bytes == report->peak_rss_bytes)
            return *process;
    return report->model->processes.items[0];
}

double account_inspected_share(const struct report *report)
{
    const struct account *account = &report->at_peak->of[account_leading_process(report)->index];
    if (!account->snapshot)
        return report->memory->inspected_share;
    uint64_t peak = account->process->peak_rss_bytes;
    return account->read_bytes < peak ? (double)account->read_bytes / (double)peak : 1;
}
