#include "findings/replicas.h"

#include <string.h>

#include "findings/hashed_blocks.h"

/* A holder while blocks are being added to it. */
struct share {
    struct replica_holder holder;
    const struct memory_site *site, *original;
    struct interval interval;
};

struct builder {
    struct pool scratch, *pool;
    struct table share_table;
    LIST(struct share *) shares;
};

/* ---- Which blocks are copies of each other. Equal strings of a model are one pointer. */

static int compare_contents(const struct hashed_block *a, const struct hashed_block *b)
{
    if (a->block.hash != b->block.hash)
        return ORDER(a->block.hash, b->block.hash);
    if (a->block.bytes != b->block.bytes)
        return ORDER(a->block.bytes, b->block.bytes);
    return a->process->host == b->process->host ? 0 : strcmp(a->process->host, b->process->host);
}

static int compare_blocks(const void *left, const void *right)
{
    const struct hashed_block *a = left, *b = right;
    int order = compare_contents(a, b);
    order = order ? order : ORDER(a->process->index, b->process->index);
    order = order ? order : ORDER(a->remaining_bytes, b->remaining_bytes);
    return order ? order : strcmp(a->site->id, b->site->id);
}

/* A process's own duplicates are a finding already. */
static size_t keep_one_of_each_process(struct hashed_block *equal, size_t count)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (equal[i].process != equal[kept - 1].process)
            equal[kept++] = equal[i];
    return kept;
}

static struct share *share_of(struct builder *builder, const struct memory_site *site,
                              const struct hashed_block *block)
{
    const void *key[] = {site, block->process};
    void **slot = table_slot(&builder->scratch, &builder->share_table, key, sizeof key);
    if (!*slot) {
        struct share *share = POOL_NEW(builder->pool, struct share);
        *share = (struct share){{.process = block->process}, site, NULL, block->interval};
        *slot = *LIST_ADD(&builder->scratch, builder->shares) = share;
    }
    return *slot;
}

/* Of the copies that are live together, the largest stays and the others could go. */
static void add_copies(struct builder *builder, struct hashed_block *equal, size_t count)
{
    struct pool pool = {0};
    count = keep_one_of_each_process(equal, count);
    overlap intervals = {0};
    for (size_t i = 0; i < count; i++)
        overlap_add(&pool, &intervals, equal[i].interval, 1);
    double peak_ms = overlap_peak(&intervals);
    pool_release(&pool);

    const struct hashed_block *kept = NULL;
    for (const struct hashed_block *copy = equal; copy < equal + count; copy++)
        if (overlap_includes(copy->interval, peak_ms) &&
            (!kept || copy->remaining_bytes > kept->remaining_bytes))
            kept = copy;
    for (const struct hashed_block *copy = equal; kept && copy < equal + count; copy++) {
        if (copy == kept || !overlap_includes(copy->interval, peak_ms))
            continue;
        share_of(builder, copy->site, kept);
        struct share *share = share_of(builder, copy->site, copy);
        share->holder.blocks++;
        share->holder.copied_bytes += copy->block.resident_bytes;
        share->holder.savable_bytes += copy->remaining_bytes;
        share->original = kept->site == copy->site ? share->original : kept->site;
    }
}

static void find_copies(struct builder *builder, const struct memory_findings *memory)
{
    hashed_block_list all = {0};
    LIST_EACH (site, memory->sites)
        LIST_EACH (history, (*site)->histories)
            hashed_blocks_add(&builder->scratch, *site, *history, &all);
    LIST_SORT(all, compare_blocks);
    for (size_t first = 0, end = 1; first < all.count; first = end++) {
        while (end < all.count && !compare_contents(&all.items[first], &all.items[end]))
            end++;
        if (end - first > 1)
            add_copies(builder, all.items + first, end - first);
    }
}

/* ---- What that comes to for each site */

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = *(struct share *const *)left, *b = *(struct share *const *)right;
    int order = strcmp(a->site->id, b->site->id);
    order = order ? order : strcmp(a->holder.process->host, b->holder.process->host);
    return order ? order : ORDER(a->holder.process->index, b->holder.process->index);
}

/* A folder may hold jobs that ran one after the other: only what is live together adds up. */
static struct replica_site sum_host(struct builder *builder, struct share *const *shares,
                                    size_t count)
{
    overlap intervals = {0};
    for (size_t i = 0; i < count; i++)
        overlap_add(&builder->scratch, &intervals, shares[i]->interval,
                    shares[i]->holder.savable_bytes + 1);
    double peak_ms = overlap_peak(&intervals);
    struct replica_site sum = {.site = shares[0]->site, .host = shares[0]->holder.process->host};
    for (size_t i = 0; i < count; i++) {
        const struct replica_holder *holder = &shares[i]->holder;
        if (!overlap_includes(shares[i]->interval, peak_ms))
            continue;
        *LIST_ADD(builder->pool, sum.holders) = holder;
        sum.blocks += holder->blocks;
        sum.copied_bytes += holder->copied_bytes;
        sum.savable_bytes += holder->savable_bytes;
        sum.original = sum.original ? sum.original : shares[i]->original;
    }
    return sum;
}

static bool is_worth_showing(const struct replica_site *sum, bool all)
{
    uint64_t peaks = 0;
    LIST_EACH (holder, sum->holders)
        peaks += (*holder)->blocks ? (*holder)->process->peak_rss_bytes : 0;
    return sum->holders.count > 1 && sum->savable_bytes &&
           (all || sum->savable_bytes >= peaks / 100);
}

static const char *advice_for(const struct replica_site *sum)
{
    bool all_ranks = true;
    LIST_EACH (holder, sum->holders)
        all_ranks &= (*holder)->process->rank != MODEL_UNKNOWN;
    if (all_ranks)
        return "if the ranks only read it, keep one copy on each host; "
               "try MPI_Win_allocate_shared on an MPI_COMM_TYPE_SHARED communicator";
    return "if the processes only read it, keep one copy; "
           "try a shared mapping (mmap with MAP_SHARED), or filling it before fork";
}

static void add_host(struct pool *pool, struct replicas *replicas, struct replica_site sum)
{
    size_t count = replicas->sites.count;
    struct replica_site *entry = count ? replicas->sites.items[count - 1] : NULL;
    if (!entry || entry->site != sum.site)
        entry = *LIST_ADD(pool, replicas->sites) = POOL_NEW(pool, struct replica_site);
    sum.advice = advice_for(&sum);
    sum.hosts = ++entry->hosts;
    if (sum.savable_bytes > entry->savable_bytes)
        *entry = sum;
}

static int compare_sites(const void *left, const void *right)
{
    const struct replica_site *a = *(struct replica_site *const *)left;
    const struct replica_site *b = *(struct replica_site *const *)right;
    int order = ORDER(b->savable_bytes, a->savable_bytes);
    return order ? order : strcmp(a->site->id, b->site->id);
}

const struct replicas *replicas_build(const struct report *report)
{
    struct builder builder = {.pool = &report->model->pool};
    struct replicas *replicas = POOL_NEW(builder.pool, struct replicas);
    find_copies(&builder, report->memory);
    LIST_SORT(builder.shares, compare_shares);
    struct share *const *shares = builder.shares.items;
    for (size_t first = 0, end = 1; first < builder.shares.count; first = end++) {
        while (end < builder.shares.count && shares[end]->site == shares[first]->site &&
               shares[end]->holder.process->host == shares[first]->holder.process->host)
            end++;
        struct replica_site sum = sum_host(&builder, shares + first, end - first);
        if (is_worth_showing(&sum, report->options.all))
            add_host(builder.pool, replicas, sum);
    }
    LIST_SORT(replicas->sites, compare_sites);
    pool_release(&builder.scratch);
    return replicas;
}
