/*
 * --probe loads. Most loads of any program get what the last load of their address got: that is
 * what tables are for. Only two shapes can be acted on, and only those are counted:
 *
 *   - an invariant: each turn of a loop loads the same value from the same address;
 *   - a scan: a loop that neither stores nor multiplies walks an array or a list, as it has before.
 *     One in glibc, such as strlen's, is counted at the call.
 */
#include <string.h>

#include "base/loaded.h"
#include "values/mixer.h"
#include "work/judges.h"

enum { SCAN_LOADS = 16, MAX_TURN_STEPS = 256, MAX_LINK_OFFSET = 4096 };

/* A count of a whole run needs more. */
#ifndef MEMORY_BITS
#define MEMORY_BITS 15
#endif

/* By address: hashes of an instruction and an address, and of what it got. Outlasts bursts. */
static struct memory {
    uint32_t key : 24, burst : 8, value;
} memories[1 << MEMORY_BITS];

static uint8_t burst;

static struct {
    /* The last steps that did these. */
    uint64_t worked, moved_on, called, scanned_news;
    struct question question;
    uint64_t candidates;
} now;

static void begin(void)
{
    memset(&now, 0, sizeof now);
    burst++;
}

/* Constants and the GOT lie below a module's variables. */
static bool is_constant(const struct copy *copy, uintptr_t address)
{
    struct loaded loaded;
    if (copy->base != NO_REGISTER || copy->index != NO_REGISTER || !loaded_find(address, &loaded))
        return false;
    const struct module *module = path.names ? module_at(address) : NULL;
    for (size_t i = 0; module && i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_GNU_RELRO)
            return address < module->bias + segment->p_vaddr + segment->p_memsz;
    }
    return address < (uintptr_t)loaded.link_map->l_ld;
}

/* Whether the address goes on from the last by the same stride, or by the same link of a list. */
static bool goes_on_scanning(struct work_site *site, uintptr_t address)
{
    uint64_t stride = address - site->last_address, link = address - site->last_value;
    bool is_idle = now.worked < site->last_step && path.step - site->last_step <= MAX_TURN_STEPS;
    site->strides = is_idle && stride && stride == site->stride ? site->strides + 1 : 0;
    site->links =
        is_idle && stride && link == site->link && link < MAX_LINK_OFFSET ? site->links + 1 : 0;
    site->stride = stride;
    site->link = link;
    return site->strides || site->links;
}

static void judge_scan(struct work_site *site, const struct step *step, uint64_t value)
{
    uintptr_t address = step->load.address;
    if (!goes_on_scanning(site, address)) {
        site->unclaimed = site->unclaimed_open = 0;
        return;
    }
    uintptr_t word = address / 4;
    struct memory *memory =
        &memories[(word + (word >> MEMORY_BITS) * 0x9e3779b1) % COUNT_OF(memories)];
    /* By the instruction's neighbourhood, since the copies of an unrolled loop take turns. */
    struct memory seen = {(mixer_chain(address, step->copy->address / 256) | 1) & 0xffffff, burst,
                          (uint32_t)mixer_chain(value, 0)};
    bool is_same = memory->key == seen.key && memory->value == seen.value;
    /* What has changed since another burst may have been scanned often since then. */
    bool is_open = !is_same && (memory->key != seen.key || memory->burst != burst);
    /* A loop that compares old data with new needs both. */
    site->unclaimed += is_same && now.scanned_news <= site->last_step;
    now.scanned_news = is_same ? now.scanned_news : path.step;
    site->unclaimed_open += is_open;
    *memory = seen;
    uint32_t length = site->strides > site->links ? site->strides : site->links;
    if (length < SCAN_LOADS)
        return;
    /* The whole turn is spent on it, and so were those that it took to tell. */
    site->steps += (path.step - site->last_step - 1) * (length == SCAN_LOADS ? SCAN_LOADS : 1);
    if (site->unclaimed)
        sites_note_waste(site, site->unclaimed, site->ip);
    site->special += site->unclaimed;
    site->open += site->unclaimed_open;
    site->unclaimed = site->unclaimed_open = 0;
    if (is_open)
        judges_consider(&now.question, &now.candidates, site, step, &step->load, 1);
}

static void see_load(const struct step *step)
{
    const struct copy *copy = step->copy;
    uintptr_t address = step->load.address;
    struct work_site *site = path_site(REDUNDANT_LOAD, copy, address);
    if (!site)
        return;
    bool is_own = copy->owner == OWNER_PROGRAM;
    if (is_own && !site->operations && !site->is_constant)
        site->is_constant = is_constant(copy, address);
    if (site->is_constant)
        return;
    uint64_t value = judges_hash(&step->load);
    site->operations++;
    site->steps++;
    /* A loop in which no address moves on is waiting for another thread. */
    if (is_own && address == site->last_address && value == site->last_value &&
        now.moved_on > site->last_step && now.called < site->last_step &&
        path.step - site->last_step <= MAX_TURN_STEPS)
        sites_note_waste(site, 1, site->ip);
    else
        judge_scan(site, step, value);
    if (address != site->last_address && site->last_step)
        now.moved_on = path.step;
    site->last_address = address;
    site->last_value = value;
    site->last_step = path.step;
}

static void see(const struct step *step)
{
    const struct copy *copy = step->copy;
    if (copy->action == ACTION_CALL || copy->action == ACTION_RETURN || copy->synchronizes)
        now.called = path.step;
    if (step->store.bytes && !path_is_bookkeeping(copy, step->store.address))
        now.worked = now.moved_on = path.step;
    else if (copy->multiplies || copy->float_bytes || copy->synchronizes)
        now.worked = path.step;
    if (copy->loads && !copy->stores && !copy->masked &&
        !path_is_bookkeeping(copy, step->load.address))
        see_load(step);
}

static struct question ask(void)
{
    return now.question;
}

const struct judge loads_judge = {begin, see, ask};
