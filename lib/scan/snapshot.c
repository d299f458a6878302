#include "scan/snapshot.h"

#include <errno.h>
#include <stdlib.h>

#include "analysis/figures.h"
#include "base/heap.h"
#include "base/self.h"
#include "base/system.h"
#include "base/usage.h"
#include "measure/copies.h"
#include "profile/profile.h"
#include "scan/inventory.h"
#include "state/health.h"
#include "state/ledger.h"
#include "state/settings.h"

enum {
    MOST_GROUPS = 2 * INVENTORY_MAX_SITES,
    GROUP_EFFORT_BYTES = 128 << 10,
    TARGET_EFFORT_BYTES = 4096,
};

struct workspace {
    struct measure measure;
    struct source self;
    struct inventory inventory;
    size_t group_count;
    struct group groups[MOST_GROUPS];
};

/* Kept once made: fresh pages for every look would cost more than most looks do. */
static struct workspace *workspace;
static uint32_t residency_noticed_in, refusal_noticed_in; /* editions of the profile */

static bool is_live(struct source *source, block_id id, const struct block *listed)
{
    (void)source;
    struct block block;
    return blocks_read(id, &block) && block.serial == listed->serial;
}

static void describe_contents(struct record *record, const struct group *group)
{
    struct object object = inventory_object_of(group->largest);
    struct record_output members = figures_output(record);
    object_describe(record, &object);
    describe_group(&members.output, group, &workspace->measure.plan);
    for (const struct target *target = group->targets; target < group->targets + group->count;
         target++)
        if (target->id)
            blocks_set_note(target->id, target->block.serial, BLOCK_LOOK_NOTE,
                            target->block.notes[BLOCK_LOOK_NOTE]);
}

static bool open_workspace(enum lineage lineage, uint64_t last_serial)
{
    if (!workspace && (workspace = system_map(sizeof *workspace)))
        heap_charge(HEAP_SAMPLING, sizeof workspace->measure);
    if (!workspace) {
        health_report_loss("out of memory for the scan");
        return false;
    }
    struct source *self = &workspace->self;
    struct plan plan = figures_plan();
    plan.last_serial = last_serial;
    workspace->group_count = 0;
    self_open(self);
    self->is_live = is_live;
    self->forked = lineage == LINEAGE_CHILD;
    self->shares_pages = lineage != LINEAGE_ALONE || !self->has_pagemap;
    measure_begin(&workspace->measure, self, &plan);
    return true;
}

static bool is_first_notice(uint32_t *noticed_in)
{
    bool first = profile_exists() && *noticed_in != profile_edition();
    *noticed_in = first ? profile_edition() : *noticed_in;
    return first;
}

static void close_workspace(void)
{
    struct measure *measure = &workspace->measure;
    if (!workspace->self.has_pagemap && is_first_notice(&residency_noticed_in))
        profile_notice(NOTICE_GENERAL,
                       "the scan cannot read /proc/self/pagemap, so it leaves out zeroed pages "
                       "and what a forked child inherited");
    if (measure->error && is_first_notice(&refusal_noticed_in))
        profile_notice(NOTICE_GENERAL, "the scan cannot read memory: process_vm_writev: %s",
                       system_error_text(-measure->error));
    self_close(&workspace->self);
}

static int compare_likeness(const void *left, const void *right)
{
    const struct target *a = left, *b = right;
    if (a->likeness != b->likeness)
        return a->likeness - b->likeness;
    return (a->block.start > b->block.start) - (a->block.start < b->block.start);
}

/* An interpreter's or a library's site holds arrays of many sorts, which must not be mixed. */
static void measure_site(const struct inventory_site *site)
{
    struct target *targets = site->targets;
    bool alike = true;
    for (size_t i = 0; i < site->count && site->count > 1; i++) {
        targets[i].likeness = measure_likeness(&workspace->measure, &targets[i]);
        alike &= targets[i].likeness == targets[0].likeness;
    }
    if (!alike)
        qsort(targets, site->count, sizeof *targets, compare_likeness);
    for (size_t first = 0, end = 1; first < site->count; first = end++) {
        while (end < site->count && targets[end].likeness == targets[first].likeness)
            end++;
        if (workspace->group_count == MOST_GROUPS)
            return;
        for (size_t i = first; i < end; i++)
            targets[i].group = (uint16_t)workspace->group_count;
        measure_group(&workspace->measure, &workspace->groups[workspace->group_count++],
                      targets + first, end - first);
    }
}

static bool is_worth_a_profile(uint64_t rss_bytes)
{
    bool worth = profile_exists();
    for (size_t i = 0; i < workspace->group_count && !worth; i++) {
        uint64_t weight = describe_weight(&workspace->groups[i], settings.rank >= 0 ? 0 : 4 << 20);
        worth = weight >= SNAPSHOT_WEIGHTY_BYTES && weight >= rss_bytes / 32;
    }
    return worth;
}

static void write_snapshot(const struct snapshot_request *request, uint64_t time_ns,
                           const struct snapshot_outcome *outcome)
{
    enum ledger_account previous = ledger_switch(LEDGER_CHANNEL);
    uint64_t unreadable = 0, inspected = outcome->read_bytes, rss = outcome->rss_bytes;
    for (size_t i = 0; i < workspace->group_count; i++)
        unreadable += workspace->groups[i].unreadable_bytes;
    struct record record;
    record_begin(&record, "snapshot");
    record_text(&record, "label", request->label);
    record_milliseconds(&record, "time_ms", time_ns);
    record_count(&record, "rss_bytes", rss);
    record_count(&record, "inspected_bytes", rss && inspected > rss ? rss : inspected);
    record_count(&record, "unreadable_bytes", unreadable);
    for (size_t i = 0; i < workspace->group_count; i++) {
        const struct group *group = &workspace->groups[i];
        if (!group->total.blocks)
            continue;
        record_begin_next(&record, "contents");
        record_count(&record, "item", i);
        describe_contents(&record, group);
    }
    record_commit(&record);
    ledger_switch(previous);
}

struct snapshot_outcome snapshot_take(const struct snapshot_request *request)
{
    uint64_t time_ns = ledger_elapsed_ns();
    struct usage usage = usage_measure();
    struct snapshot_outcome outcome = {.error = -ENOMEM, .rss_bytes = usage.rss_bytes};
    if (!open_workspace(request->lineage, request->last_serial))
        return outcome;
    struct inventory *inventory = &workspace->inventory;
    bool whole =
        inventory_take(inventory, &workspace->measure.pages, usage, workspace->self.forked);
    outcome.live_bytes = inventory->live_bytes;
    for (size_t i = 0; i < inventory->site_count; i++)
        measure_site(&inventory->sites[i]);
    for (size_t i = 0; i < workspace->group_count; i++) {
        const struct group *group = &workspace->groups[i];
        outcome.read_bytes += group->total.resident_bytes;
        outcome.effort_bytes +=
            GROUP_EFFORT_BYTES + group->count * TARGET_EFFORT_BYTES +
            (block_is_small(&group->largest->block) ? 0 : group->total.resident_bytes);
    }
    if (whole && copies_find(&workspace->self, workspace->groups, workspace->group_count)) {
        outcome.error = 0;
        if (request->demanded || is_worth_a_profile(outcome.rss_bytes))
            write_snapshot(request, time_ns, &outcome);
    } else {
        health_report_loss("out of memory for the scan");
    }
    inventory_release(inventory);
    close_workspace();
    return outcome;
}

uint64_t snapshot_last_look(block_id id, const struct block *block, enum lineage lineage)
{
    if (!open_workspace(lineage, block->serial))
        return 0;
    struct target target = {.block = *block, .id = id};
    struct group *group = workspace->groups;
    group->total.resident_bytes = 0;
    if (lineage != LINEAGE_CHILD || !inventory_is_inherited(&workspace->measure.pages, &target))
        measure_group(&workspace->measure, &workspace->groups[workspace->group_count++], &target,
                      1);
    uint64_t resident = group->total.resident_bytes;
    if (workspace->group_count && is_worth_a_profile(0)) {
        struct record record;
        record_begin(&record, "contents");
        record_milliseconds(&record, "time_ms", ledger_elapsed_ns());
        describe_contents(&record, group);
        record_commit(&record);
    }
    close_workspace();
    return resident;
}
