#include "profile/probes.h"

#include "profile/arrays.h"

#define PROBE_NAME(number, name, type, list) name,
#define PROBE_LIST(number, name, type, list) #list,
const char *const probes_names[PROBE_KINDS] = {PROBE_ROWS(PROBE_NAME)};
const char *const probes_lists[PROBE_KINDS] = {PROBE_ROWS(PROBE_LIST)};

const char *const probes_verdicts[] = {"needed", "over-synchronized", "redundant", "unknown", NULL};
const char *const probes_reasons[] = {"loop-only-loads", "already-ordered", "empty-window",
                                      "adjacent-barrier", NULL};
const char *const probes_instructions[] = {"mfence", "locked no-op", NULL};

const char *const probes_skip_reasons[PLACEMENTS] = {
    [SKIPPED_DOUBTFUL] = "may be data",
    [SKIPPED_UNMOVABLE] = "cannot be moved",
    [SKIPPED_NO_ROOM] = "had no room for a trampoline",
    [SKIPPED_UNWRITABLE] = "could not be written",
    [SKIPPED_UNTRAPPABLE] = "could not safely trap",
};

static const char *const placement_names[PLACEMENTS] = {
    "jump", "breakpoint", "doubtful", "unmovable", "no_room", "unwritable", "untrappable",
};

static struct probe_records *records_of(struct record record)
{
    if (!record.process->probes)
        record.process->probes = POOL_NEW(record.pool, struct probe_records);
    return record.process->probes;
}

/* Records are cumulative, so a later one for a site takes the place of an earlier. */
static void **slot_of(struct record record, struct table *table)
{
    uint64_t site = record_unsigned(record, "site");
    return table_slot(record.pool, table, &site, sizeof site);
}

static struct probe_count parse_count(struct record record)
{
    return (struct probe_count){record_context(record), record_unsigned(record, "executions"),
                                record_bool(record, "exact")};
}

void probes_parse_division(struct record record)
{
    struct probe_records *records = records_of(record);
    void **slot = slot_of(record, &records->division_table);
    if (!*slot)
        *slot = *LIST_ADD(record.pool, records->divisions) = POOL_NEW(record.pool, struct division);
    struct division *division = *slot;
    *division = (struct division){
        .count = parse_count(record),
        .bits = (unsigned)record_at_most(record, "bits", 64),
        .is_signed = record_bool(record, "signed"),
        .power_of_two = record_unsigned(record, "power_of_two"),
    };
    if (division->bits < 8 || (division->bits & (division->bits - 1)))
        record_fail(record, "\"bits\" is not 8, 16, 32 or 64");
    struct record divisors = record_list(record, "divisors");
    for (size_t i = 0; i < record_length(divisors); i++) {
        struct record item = record_child(record_item(divisors, i), NULL);
        *LIST_ADD(record.pool, division->divisors) =
            (struct divisor){record_hex(item, "bits"), record_unsigned(item, "count")};
    }
}

void probes_parse_fence(struct record record)
{
    struct probe_records *records = records_of(record);
    void **slot = slot_of(record, &records->fence_table);
    if (!*slot)
        *slot = *LIST_ADD(record.pool, records->fences) = POOL_NEW(record.pool, struct fence);
    *(struct fence *)*slot = (struct fence){
        .count = parse_count(record),
        .instruction = record_choice(record, "instruction", probes_instructions),
        .verdict = record_choice(record, "verdict", probes_verdicts),
        .reason = record_has(record, "reason") ? record_choice(record, "reason", probes_reasons)
                                               : REASON_NONE,
        .samples = record_unsigned(record, "samples"),
        .non_temporal = record_flag(record, "non_temporal"),
    };
}

static struct site_counts parse_site_counts(struct record record, const char *name)
{
    struct site_counts counts = {.searched = record_has(record, name)};
    for (size_t i = 0; i < PLACEMENTS && counts.searched; i++) {
        struct record sites = record_child(record, name);
        if (record_has(sites, placement_names[i]))
            counts.placed[i] = record_length(record_list(sites, placement_names[i]));
    }
    return counts;
}

void probes_parse_sites(struct record record)
{
    struct probe_records *records = records_of(record);
    struct probed_module *module = LIST_ADD(record.pool, records->modules);
    module->path = record_string(record, "path");
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        module->sites[kind] = parse_site_counts(record, probes_lists[kind]);
}

struct phrase probes_divisor_text(const struct division *division, uint64_t bits)
{
    return arrays_value(bits, division->bits / 8,
                        division->is_signed ? VALUES_SIGNED : VALUES_UNSIGNED);
}
