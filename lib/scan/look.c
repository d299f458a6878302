#include "scan/look.h"

#include <errno.h>

#include "analysis/figures.h"
#include "base/heap.h"
#include "base/proc.h"
#include "base/self.h"
#include "base/system.h"
#include "base/usage.h"
#include "measure/records.h"
#include "measure/spots.h"
#include "objects/object.h"
#include "profile/profile.h"
#include "scan/choice.h"
#include "scan/examine.h"
#include "scan/idle.h"
#include "scan/publish.h"
#include "scan/statements.h"
#include "state/health.h"
#include "state/ledger.h"
#include "state/settings.h"

enum {
    GROUP_EFFORT_BYTES = 128 << 10,
    TARGET_EFFORT_BYTES = 4096,
    REGION_EFFORT_BYTES = 32768,
    SHAREABLE_BYTES = 4 << 20, /* outside a parallel job, less is seldom the same elsewhere */
};

/* Kept once made: fresh pages for every look would cost more than most looks do. */
static struct workspace {
    struct inventory inventory;
    struct source source;
} * workspace;

static uint32_t residency_noticed_in, refusal_noticed_in; /* editions of the profile */

static bool open_workspace(void)
{
    if (!workspace && (workspace = system_map(sizeof *workspace)))
        heap_charge(HEAP_SAMPLING, sizeof workspace->inventory.measure);
    if (!workspace) {
        health_report_loss("out of memory for the scan");
        return false;
    }
    /* Opened anew for each read, they would be made anew up to its offset. */
    proc_hold(PROC_MAPS);
    proc_hold(PROC_SMAPS);
    publish_open(&workspace->source);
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
    int error = workspace->inventory.measure.error;
    if (workspace->source.out_of_memory)
        health_report_loss("out of memory for the scan");
    if (!workspace->source.has_pagemap && is_first_notice(&residency_noticed_in))
        profile_notice(NOTICE_GENERAL,
                       "the scan cannot read /proc/self/pagemap, so it leaves out zeroed pages "
                       "and what a forked child inherited");
    if (error && is_first_notice(&refusal_noticed_in))
        profile_notice(NOTICE_GENERAL, "the scan cannot read memory: process_vm_writev: %s",
                       system_error_text(-error));
    proc_release(PROC_SMAPS);
    proc_release(PROC_MAPS);
    self_close(&workspace->source);
}

static struct plan plan_for(const struct block *freed)
{
    struct plan plan = figures_plan();
    plan.exact = settings.deep;
    plan.last_serial = freed ? freed->serial : 0;
    return plan;
}

/* ---- Records */

struct writer {
    struct records records;
    struct record record;
    struct record_output members;
};

static void begin_next(struct records *records, const char *type)
{
    record_begin_next(&((struct writer *)records)->record, type);
}

static void describe_object(struct records *records, const struct site *site,
                            const struct target *target)
{
    struct object object = object_of_block(&target->block);
    object.merged = site->merged;
    object.context = site->frames.innermost
                         ? context_innermost(site->frames.context, site->frames.innermost)
                         : site->frames.context;
    if (target->block.kind == BLOCK_UNSEEN) {
        object.name = target->region->name;
    } else if (target->block.kind == BLOCK_STATIC) {
        object.kind = OBJECT_STATIC;
        object.module = target->extent->place.module;
        object.symbol = target->extent->symbol;
    }
    object_describe(&((struct writer *)records)->record, &object);
}

static void begin_writing(struct writer *writer, const char *type)
{
    writer->members = figures_output(&writer->record);
    writer->records = (struct records){&writer->members.output, begin_next, describe_object};
    record_begin(&writer->record, type);
}

static bool is_worth_a_profile(const struct inventory *inventory)
{
    uint64_t listed_bytes = 0;
    for (size_t i = 0; i < inventory->sites.count; i++)
        listed_bytes += inventory->sites.items[i].total.resident_bytes;
    const struct accounting *sum = &inventory->accounting;
    bool worth =
        profile_exists() ||
        listed_bytes +
                (workspace->source.forked ? 0 : sum->stack_bytes + sum->allocator_free_bytes) >=
            PROFILE_LARGE_PROCESS_BYTES;
    for (size_t i = 0; i < inventory->group_count && !worth; i++) {
        const struct group *group = &inventory->groups[i];
        uint64_t weight = measure_redundant_bytes(group) +
                          describe_shareable_bytes(group, settings.rank >= 0 ? 0 : SHAREABLE_BYTES);
        worth = weight >= LOOK_WEIGHTY_BYTES && weight >= sum->rss_bytes / 32;
    }
    return worth;
}

static void write_snapshot(const char *label, uint64_t time_ns, struct usage usage)
{
    enum ledger_account previous = ledger_switch(LEDGER_CHANNEL);
    struct writer writer;
    begin_writing(&writer, "snapshot");
    record_text(&writer.record, "label", label);
    record_milliseconds(&writer.record, "time_ms", time_ns);
    records_of_inventory(&writer.records, &workspace->inventory, usage.rss_bytes,
                         usage.peak_rss_bytes);
    record_commit(&writer.record);
    ledger_switch(previous);
}

/* ---- Looks */

static uint64_t effort_of(const struct inventory *inventory)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < inventory->group_count; i++)
        bytes += GROUP_EFFORT_BYTES + inventory->groups[i].count * TARGET_EFFORT_BYTES +
                 inventory->groups[i].read_bytes;
    return bytes;
}

struct look_outcome look_at_all(const struct look_request *request, const struct pace *pace)
{
    uint64_t time_ns = ledger_elapsed_ns();
    struct usage usage = usage_measure();
    publish_statics(usage.rss_bytes);
    if (!open_workspace())
        return (struct look_outcome){.error = -ENOMEM};

    struct inventory *inventory = &workspace->inventory;
    struct plan plan = plan_for(request->freed);
    plan.number = request->number;
    inventory_take(inventory, &workspace->source, &plan);
    choice_make(inventory, request->scope, pace, request->freed);
    uint64_t rss_bytes = inventory->accounting.rss_bytes;
    uint64_t emptied_bytes =
        request->occasion == OCCASION_END ? inventory->accounting.free_page_bytes : 0;
    enum occasion occasion =
        request->occasion == OCCASION_FALL && statements_have_missed(pace, rss_bytes)
            ? OCCASION_STATEMENT
            : request->occasion;
    uint64_t effort = pacing_examination_effort(pace, occasion, rss_bytes - emptied_bytes,
                                                usage.peak_rss_bytes, time_ns);
    bool examines = effort &&
                    (occasion >= OCCASION_DEMAND || pace->deep ||
                     statements_allow_examination(request->freed, rss_bytes)) &&
                    examine_can_help();
    bool watches = request->watches &&
                   pacing_watches(pace, idle_watchable_bytes(inventory), rss_bytes, time_ns);
    bool spoils_watch = idle_check(inventory, watches || (examines && idle_is_watching()));
    inventory_read(inventory);
    choice_remember(inventory);

    usage_discount(); /* before a write, which may bring a ledger with it */

    struct look_outcome outcome = {
        workspace->source.out_of_memory ? -ENOMEM : 0, inventory->live_bytes,
        inventory->measure.pages.regions.count * REGION_EFFORT_BYTES, effort_of(inventory), 0};
    if (!outcome.error && (request->demanded || is_worth_a_profile(inventory))) {
        write_snapshot(request->label, time_ns, usage);
        if (request->scope == SCOPE_ALL || request->occasion == OCCASION_STATEMENT)
            publish_note_reading(time_ns, rss_bytes + inventory->accounting.own_bytes);
        outcome.examined_bytes = examines && profile_is_writable() ? rss_bytes : 0;
    }
    if (outcome.examined_bytes)
        examine_now(inventory, effort);
    if (spoils_watch)
        idle_watch(inventory, watches, time_ns);
    inventory_release(inventory);
    close_workspace();
    return outcome;
}

uint64_t look_at_block(block_id id, const struct block *block, bool just_now)
{
    if (!open_workspace())
        return 0;
    struct inventory *inventory = &workspace->inventory;
    struct plan plan = plan_for(block);
    inventory_take_block(inventory, &workspace->source, &plan, id, block);
    if (!just_now ||
        block_last_look(block).spots != spots_fingerprint(&inventory->measure.pages, block))
        inventory_read(inventory);

    const struct group *group = inventory->groups;
    uint64_t bytes = inventory->group_count ? group->read_bytes : 0;
    if (inventory->group_count && group->total.blocks && is_worth_a_profile(inventory)) {
        struct writer writer;
        begin_writing(&writer, "contents");
        record_milliseconds(&writer.record, "time_ms", ledger_elapsed_ns());
        describe_object(&writer.records, inventory->sites.items, group->largest);
        describe_group(writer.records.output, group, &plan);
        record_commit(&writer.record);
    }
    inventory_release(inventory);
    close_workspace();
    return bytes;
}

void look_for_idle(const struct block *block, bool resizing)
{
    if (!idle_is_watching() || !open_workspace())
        return;
    idle_conclude(&workspace->source, block, resizing);
    close_workspace();
}
