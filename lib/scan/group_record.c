#include "scan/group_record.h"

#include "state/settings.h"

enum { HASHED_BYTES = 256 << 10, MOST_HASHES = 16, WEIGHTY_HASHED_BYTES = 4 << 20 };

static bool is_hashed(const struct target *target)
{
    return target->hash && !target->shared_mapping && target->own_bytes >= HASHED_BYTES;
}

static void describe_hashes(struct record *record, const struct group *group)
{
    size_t written = 0;
    for (size_t i = 0; i < group->count && written < MOST_HASHES; i++) {
        const struct target *target = &group->targets[i];
        if (!is_hashed(target))
            continue;
        if (!written++)
            record_open_array(record, "hashes");
        record_open_object(record, NULL);
        record_count(record, "bytes", target->object.bytes);
        record_count(record, "resident_bytes", target->own_bytes);
        record_bits(record, "hash", target->hash);
        record_close_object(record);
    }
    if (written)
        record_close_array(record);
}

static void describe_map(struct record *record, const struct group *group)
{
    record_open_array(record, "map");
    for (size_t i = 0; i < SURVEY_MAP_CELLS; i++)
        if (group->compared[i])
            record_count(record, NULL, 100 * group->repeated[i] / group->compared[i]);
        else
            record_null(record, NULL);
    record_close_array(record);
}

void group_record_describe(struct record *record, const struct group *group, bool at_free)
{
    bool sampled = inventory_is_sampled(group->largest);
    object_describe(record, &group->largest->object);
    if (at_free)
        record_bool(record, "at_free", true);
    if (sampled)
        record_bool(record, "estimated", true);
    figures_describe_total(record, group->total);
    record_count(record, "untouched_bytes", group->untouched_bytes);
    if (group->zero_page_bytes)
        record_count(record, "zero_page_bytes", group->zero_page_bytes);
    if (group->zero.blocks)
        figures_describe_uniform(record, group->zero, 0);
    if (group->constant.blocks)
        figures_describe_uniform(record, group->constant, group->constant_bits);
    if (group->copies.blocks) {
        record_open_object(record, "copies");
        figures_describe_total(record, group->copies);
        record_count(record, "of_item", group->original);
        record_close_object(record);
    }
    describe_hashes(record, group);
    if (!group->total.resident_bytes)
        return;
    figures_describe(record, &group->figures);
    if (group->promising && !sampled)
        describe_map(record, group);
}

uint64_t group_record_weight(const struct group *group)
{
    const struct figures *figures = &group->figures;
    uint64_t resident = group->total.resident_bytes;
    if (figures->readings[__builtin_ctzl(figures->guess.width)].open)
        return resident;
    /* Nearly all records have some column that could be narrow, such as half of a pointer. */
    uint64_t weight = group->zero.resident_bytes + group->constant.resident_bytes +
                      group->copies.resident_bytes + group->zero_page_bytes +
                      (figures->stride ? resident / 2 : 0);
    for (size_t i = 0; i < group->count; i++) {
        const struct target *target = &group->targets[i];
        if (is_hashed(target) &&
            (settings.rank >= 0 || target->resident_bytes >= WEIGHTY_HASHED_BYTES))
            weight += target->resident_bytes;
    }
    return weight;
}
