#include "measure/records.h"

#include <inttypes.h>

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

static void describe_account(struct output *output, const struct inventory *inventory)
{
    const struct accounting *sum = &inventory->accounting;
    uint8_t allocator = inventory->measure.pages.source->tables.allocator;
    output_print(output,
                 ",\"account\":{\"heap_bytes\":%" PRIu64 ",\"mapped_bytes\":%" PRIu64
                 ",\"static_bytes\":%" PRIu64 ",\"stack_bytes\":%" PRIu64 ",\"file_bytes\":%" PRIu64
                 ",\"allocator_overhead_bytes\":%" PRIu64 ",\"allocator_free_bytes\":%" PRIu64
                 ",\"other_bytes\":%" PRIu64 "}",
                 sum->heap_bytes, sum->mapped_bytes, sum->static_bytes, sum->stack_bytes,
                 sum->file_bytes, sum->allocator_overhead_bytes, sum->allocator_free_bytes,
                 sum->other_bytes);
    output_print(output, ",\"free_page_bytes\":%" PRIu64 ",\"allocator\":\"%s\"",
                 sum->free_page_bytes,
                 allocator_names[allocator < ALLOCATOR_OTHER ? allocator : ALLOCATOR_OTHER]);

    uint64_t listed_bytes = inventory->inherited_bytes, listed_static_bytes = 0;
    for (size_t i = 0; i < inventory->sites.count; i++) {
        const struct site *site = &inventory->sites.items[i];
        listed_bytes += site->total.resident_bytes;
        listed_static_bytes +=
            site->largest.block.kind == BLOCK_STATIC ? site->total.resident_bytes : 0;
    }
    uint64_t unlisted_bytes =
        less(sum->heap_bytes + sum->mapped_bytes + sum->static_bytes, listed_bytes);
    uint64_t scattered_bytes = less(unlisted_bytes, less(sum->static_bytes, listed_static_bytes));
    output_print(
        output,
        ",\"unread\":{\"stacks\":%" PRIu64 ",\"devices\":%" PRIu64 ",\"scattered\":%" PRIu64
        ",\"statics\":%" PRIu64 ",\"reservations\":%" PRIu64 ",\"inherited\":%" PRIu64 "}",
        sum->stack_bytes, sum->device_bytes, scattered_bytes, unlisted_bytes - scattered_bytes,
        sum->reservation_bytes, inventory->inherited_bytes);
}

static void describe_site(struct records *records, const struct site *site, const struct plan *plan)
{
    records->begin(records, "site");
    records->object(records, site, &site->largest);
    describe_total(records->output, site->total);
    output_print(records->output,
                 ",\"block\":%" PRIu64 ",\"read_bytes\":%" PRIu64 ",\"overhead_bytes\":%" PRIu64
                 "%s",
                 target_identity(&site->largest), site->read_bytes, site->overhead_bytes,
                 block_is_small(&site->largest.block) && !plan->exact ? ",\"estimated\":true" : "");
}

void records_of_inventory(struct records *records, const struct inventory *inventory,
                          uint64_t rss_bytes, uint64_t peak_rss_bytes)
{
    const struct plan *plan = &inventory->measure.plan;
    uint64_t inspected_bytes = 0, unreadable_bytes = 0;
    for (size_t i = 0; i < inventory->group_count; i++) {
        inspected_bytes += inventory->groups[i].total.resident_bytes;
        unreadable_bytes += inventory->groups[i].unreadable_bytes;
    }
    rss_bytes = inventory->accounting.rss_bytes ? inventory->accounting.rss_bytes : rss_bytes;
    output_print(records->output,
                 ",\"rss_bytes\":%" PRIu64 ",\"peak_rss_bytes\":%" PRIu64
                 ",\"inspected_bytes\":%" PRIu64 ",\"unreadable_bytes\":%" PRIu64,
                 rss_bytes, peak_rss_bytes > rss_bytes ? peak_rss_bytes : rss_bytes,
                 rss_bytes && inspected_bytes > rss_bytes ? rss_bytes : inspected_bytes,
                 unreadable_bytes);
    if (inventory->accounting.rss_bytes)
        describe_account(records->output, inventory);

    for (size_t i = 0; i < inventory->sites.count; i++)
        describe_site(records, &inventory->sites.items[i], plan);
    for (size_t i = 0; i < inventory->group_count; i++) {
        const struct group *group = &inventory->groups[i];
        if (!group->total.blocks)
            continue;
        records->begin(records, "contents");
        output_print(records->output, ",\"item\":%zu", i);
        records->object(records, inventory->group_sites[i], group->largest);
        describe_group(records->output, group, plan);
    }
}
