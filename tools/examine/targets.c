#include "examine/targets.h"

#include "measure/order.h"
#include "measure/python.h"

enum { TARGETS_AT_ONCE = 512 };

static uint64_t start_of(const void *block)
{
    return ((const struct examined_block *)block)->start;
}

static void *copy_array(struct pool *pool, struct source *holder, uintptr_t address, size_t count,
                        size_t item_bytes)
{
    void *items = pool_allocate(pool, count + 1, item_bytes);
    if (count)
        holder->read_table(holder, items, address, count * item_bytes);
    return items;
}

/* The number of each target's site. */
static uint16_t *list_sites(struct examination *examination, struct source *holder,
                            const struct request *request)
{
    struct pool *pool = &examination->model.pool;
    struct site *sites =
        copy_array(pool, holder, request->sites, request->site_count, sizeof *sites);
    uint16_t *numbers = pool_allocate(pool, request->target_count + 1, sizeof *numbers);
    examination->site_count = request->site_count;
    for (size_t i = 0; i < request->target_count; i++)
        numbers[i] = EXAMINED_NO_SITE;
    for (size_t site = 0; site < request->site_count; site++) {
        size_t first = ((uintptr_t)sites[site].targets - request->targets) / sizeof(struct target);
        for (size_t i = first; i < first + sites[site].count && i < request->target_count; i++)
            numbers[i] = (uint16_t)site;
    }
    return numbers;
}

static bool is_alike(const struct block_origin_facts *a, const struct block_origin_facts *b)
{
    return a->record.kind == BLOCK_HEAP && b->record.kind == BLOCK_HEAP &&
           block_is_small(&a->record) && a->record.bytes == b->record.bytes &&
           a->record.weight == b->record.weight && a->record.context == b->record.context &&
           a->site == b->site;
}

void targets_list(struct examination *examination, struct source *holder,
                  const struct request *request)
{
    static struct target targets[TARGETS_AT_ONCE];
    struct pool *pool = &examination->model.pool;
    size_t count = request->target_count;
    struct examined_block *blocks = pool_allocate(pool, count + 1, sizeof *blocks);
    const uint16_t *sites = list_sites(examination, holder, request);
    /* Python's arrays are told apart by the serials of their blocks. */
    bool has_python = python_is_in(examination->source);
    pool_make_dense(blocks, count * sizeof *blocks);
    struct block_origin_facts *last = LIST_ADD(pool, examination->origins);
    last->site = EXAMINED_NO_SITE;
    for (uint32_t i = 0; i < count; i++) {
        const struct target *target = &targets[i % TARGETS_AT_ONCE];
        if (target == targets)
            holder->read_table(holder, targets, request->targets + i * sizeof *target,
                               (count - i < TARGETS_AT_ONCE ? count - i : TARGETS_AT_ONCE) *
                                   sizeof *target);
        const struct block *block = &target->block;
        struct block_origin_facts origin = {*block, target->resident_bytes, sites[i]};
        if (has_python || !i || !is_alike(last, &origin))
            *(last = LIST_ADD(pool, examination->origins)) = origin;
        blocks[i] = (struct examined_block){block->start, block->bytes,
                                            (uint32_t)examination->origins.count - 1, block->kind};
    }
    order_by_key(examination->source, blocks, count, sizeof *blocks, start_of);
    examination->blocks = (__typeof__(examination->blocks)){blocks, count, count};

    examination->regions = (region_list){
        copy_array(pool, holder, request->regions, request->region_count, sizeof(struct region)),
        request->region_count, request->region_count};
    examination->runs = (run_list){
        copy_array(pool, holder, request->runs, request->run_count, sizeof(struct page_run)),
        request->run_count, request->run_count};
}
