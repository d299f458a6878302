#include "scan/choice.h"

#include <string.h>

#include "measure/spots.h"
#include "objects/blocks.h"
#include "scan/examine.h"
#include "scan/statements.h"
#include "scan/turns.h"

enum { UNRECORDED_BITS = 9, TWIN_BITS = 12, HEAVY_SHARES = 16 };

/* The last looks at what has no record to keep them in. One that is pushed out is read again. */
static struct unrecorded {
    uintptr_t start;
    uint64_t note;
} unrecorded[1 << UNRECORDED_BITS];

static struct turns site_turns;

static struct unrecorded *place_of(const struct target *target)
{
    return &unrecorded[index_home(target->block.start, UNRECORDED_BITS)];
}

static union last_look last_look_at(const struct target *target)
{
    if (target->id)
        return block_last_look(&target->block);
    return (union last_look){place_of(target)->start == target->block.start ? place_of(target)->note
                                                                            : 0};
}

static bool is_mostly_new(const struct site *site)
{
    uint64_t known_bytes = 0;
    for (const struct target *target = site->targets; target < site->targets + site->count;
         target++) {
        uint64_t bytes = (uint64_t)last_look_at(target).resident_words * 8;
        known_bytes += target_blocks(target) *
                       (bytes < target->resident_bytes ? bytes : target->resident_bytes);
    }
    return 2 * known_bytes <= site->total.resident_bytes;
}

/*
 * Advice on it must not rest on what it held long before its end. Heavy sites of small blocks tend
 * to end together, so one snapshot does for them all.
 */
static bool ends_with_promise(const struct site *site, const struct block *freed,
                              uint64_t rss_bytes)
{
    if (freed && block_is_small(freed) && block_last_look(freed).promising &&
        block_is_small(&site->largest.block) && block_last_look(&site->largest.block).promising &&
        site->total.resident_bytes >= rss_bytes / HEAVY_SHARES)
        return true;
    for (size_t i = 0; freed && block_last_look(freed).promising && i < site->count; i++)
        if (site->targets[i].block.serial == freed->serial)
            return true;
    return false;
}

/* Goes through a site's large blocks, setting their bits or else asking whether any is set. */
static bool match_spots(struct pages *pages, const struct site *site, uint8_t *seen, bool setting)
{
    for (const struct target *target = site->targets; target < site->targets + site->count;
         target++) {
        if (target->block.bytes < SPOTS_LEAST_BLOCK_BYTES)
            continue;
        uint16_t spots = spots_fingerprint(pages, &target->block);
        uint8_t *bit = &seen[index_home(target->block.bytes << 16 | spots, TWIN_BITS)];
        if (*bit && !setting)
            return true;
        *bit |= setting;
    }
    return false;
}

/* A copy is known only if its original is read with it. */
static void want_twins(struct inventory *inventory)
{
    uint8_t seen[1 << TWIN_BITS] = {0};
    struct site *sites = inventory->sites.items;
    for (size_t i = 0; i < inventory->sites.count; i++)
        if (sites[i].wanted)
            match_spots(&inventory->measure.pages, &sites[i], seen, true);
    for (size_t i = 0; i < inventory->sites.count; i++)
        sites[i].wanted =
            sites[i].wanted || match_spots(&inventory->measure.pages, &sites[i], seen, false);
}

void choice_make(struct inventory *inventory, enum scope scope, const struct pace *pace,
                 const struct block *freed)
{
    for (size_t i = 0; i < inventory->sites.count && scope != SCOPE_LIST; i++) {
        struct site *site = &inventory->sites.items[i];
        if (!pace->deep && statements_leave_to_command(site) && examine_can_help())
            continue;
        uint64_t name = site->largest.id ? site->frames.context : site->largest.block.start;
        site->wanted =
            scope == SCOPE_ALL || ends_with_promise(site, freed, inventory->accounting.rss_bytes) ||
            (is_mostly_new(site) &&
             pacing_reads_new_site(pace,
                                   turns_take(&site_turns, name, site->total.resident_bytes)));
    }
    if (scope == SCOPE_NEW)
        want_twins(inventory);
}

void choice_remember(const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->sites.count; i++) {
        const struct site *site = &inventory->sites.items[i];
        for (const struct target *target = site->targets;
             site->wanted && target < site->targets + site->count; target++) {
            uint64_t note = target->block.notes[BLOCK_LOOK_NOTE];
            if (target->id)
                blocks_set_note(target->id, target->block.serial, BLOCK_LOOK_NOTE, note);
            else
                *place_of(target) = (struct unrecorded){target->block.start, note};
        }
    }
}

void choice_restart_in_child(void)
{
    memset(&site_turns, 0, sizeof site_turns);
}
