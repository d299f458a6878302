/* --probe stores: silent stores, and dead ones. Both are counted in bytes. */
#include <stdlib.h>
#include <string.h>

#include "objects/tracking.h"
#include "work/judges.h"
#include "work/overlay.h"

/* A byte's mark is the number of the DEAD_STORE site that wrote it last, and these. */
enum { SITE_BITS = 0xffff, UNREAD = 1 << 16, OPEN = 1 << 17, TOUCHED = 1 << 18 };

/* A store answers for the steps since the last one, which have computed its value. */
enum { MAX_STEPS_PER_STORE = 64, CLEARING_STORES = 4, RECENT_BLOCKS = 16 };

static struct {
    uint32_t era; /* ends where another thread may read what has been stored */
    uint64_t last_store;
    uint8_t float_bytes; /* of the arithmetic since then */
    uintptr_t loaded[4];
    size_t loads;
    struct question question;
    uint64_t candidates;

    /* Blocks from malloc, which the tables will learn of only when the thread gets there. */
    struct {
        uintptr_t start;
        size_t bytes;
    } blocks[RECENT_BLOCKS];
    size_t block_count, requested;
    uintptr_t malloc_sp;
} now;

static void begin(void)
{
    memset(&now, 0, sizeof now);
    now.era = 1;
}

/* How many marks in a row are equal. */
static size_t run_of(const uint32_t *marks, size_t most)
{
    size_t count = 1;
    while (count < most && marks[count] == marks[0])
        count++;
    return count;
}

enum fate { READ, OVERWRITTEN, FREED };

/* Settles the stores that wrote these bytes. `ip` is the program's, and `own` a mark to pass by. */
static void settle(uint32_t *marks, size_t bytes, enum fate fate, uintptr_t ip, uint32_t own)
{
    for (size_t at = 0, count; at < bytes; at += count) {
        uint32_t mark = marks[at];
        count = run_of(marks + at, bytes - at);
        if (!(mark & UNREAD))
            continue;
        struct work_site *site = sites_at(mark & SITE_BITS);
        site->open -= mark & OPEN ? count : 0;
        if (fate != READ && (mark & SITE_BITS) != own)
            sites_note_waste(site, count, ip);
        site->special += fate == FREED ? count : 0;
        for (size_t i = at; i < at + count; i++)
            marks[i] = mark & (SITE_BITS | TOUCHED);
    }
}

static void settle_range(uintptr_t address, size_t bytes, enum fate fate, uintptr_t ip)
{
    for (size_t part; bytes; address += part, bytes -= part) {
        struct line *line = overlay_find(address);
        part = overlay_part(address, bytes);
        if (line && line->marked == now.era)
            settle(line->marks + address % LINE_BYTES, part, fate, ip, 0);
    }
}

/* Returns the mark that the first byte had. */
static uint32_t overwrite(const struct step *step, struct work_site *site, uint32_t mark)
{
    /* memset and memcpy write some bytes twice. */
    uint32_t own = step->copy->owner == OWNER_LIBC ? mark & SITE_BITS : 0, first = 0;
    uintptr_t address = step->store.address;
    for (size_t bytes = step->store.bytes, part; bytes; address += part, bytes -= part) {
        struct line *line = overlay_find(address);
        part = overlay_part(address, bytes);
        if (line->marked != now.era && !site)
            continue;
        if (line->marked != now.era)
            memset(line->marks, 0, sizeof line->marks);
        line->marked = now.era;
        uint32_t *marks = line->marks + address % LINE_BYTES;
        first = first ? first : *marks;
        settle(marks, part, OVERWRITTEN, site ? site->ip : 0, own);
        mark &= first ? ~(uint32_t)OPEN : UINT32_MAX;
        if (site && (mark & OPEN))
            site->open += part;
        for (size_t i = 0; i < part; i++)
            marks[i] = mark | TOUCHED;
    }
    return first;
}

static double real_at(const uint8_t *bytes, size_t size)
{
    float narrow;
    double wide;
    memcpy(&narrow, bytes, sizeof narrow);
    if (size == sizeof narrow)
        return narrow;
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

/* A sum that grows in place by small amounts needs every one of them. */
static bool is_nearly_silent(const struct step *step)
{
    size_t size = now.float_bytes;
    if (!size || step->store.bytes % size || !(step->copy->reads >> GENERAL_REGISTERS))
        return false;
    for (size_t i = 0; i < COUNT_OF(now.loaded); i++)
        if (now.loaded[i] == step->store.address)
            return false;
    for (size_t at = 0; at < step->store.bytes; at += size) {
        double old = real_at(step->overwritten + at, size);
        double change = __builtin_fabs(real_at(step->store.value + at, size) - old);
        if (!(change <= settings.tolerance * __builtin_fabs(old)))
            return false;
    }
    return true;
}

/* A program cannot know that a page is fresh from the kernel. */
static bool may_clear_fresh_page(const struct access *store)
{
    static const uint8_t zeros[LINE_BYTES];
    return path.had_faults && !store->value[0] &&
           !memcmp(overlay_find(store->address)->bytes, zeros, sizeof zeros);
}

static void judge_silence(const struct step *step, uint64_t steps, uint32_t earlier)
{
    const struct access *store = &step->store;
    struct work_site *site = path_site(SILENT_STORE, step->copy, store->address);
    if (!site)
        return;
    site->operations += store->bytes;
    site->steps += steps;
    bool is_equal = !memcmp(store->value, step->overwritten, store->bytes);
    if (is_equal ? may_clear_fresh_page(store) : !is_nearly_silent(step))
        return;
    sites_note_waste(site, store->bytes, earlier ? sites_at(earlier)->ip : 0);
    site->special += is_equal ? 0 : store->bytes;
}

static void see_store(const struct step *step)
{
    const struct access *store = &step->store;
    struct work_site *site = path_is_bookkeeping(step->copy, store->address)
                                 ? NULL
                                 : path_site(DEAD_STORE, step->copy, store->address);
    if (!site) {
        overwrite(step, NULL, 0);
        return;
    }
    uint64_t steps = path.step - now.last_store, value = judges_hash(store);
    steps = steps < MAX_STEPS_PER_STORE ? steps : MAX_STEPS_PER_STORE;
    site->operations += path.is_late ? 0 : store->bytes;
    site->steps += steps;
    /* A watchpoint does not see the kernel read, so only a clearing is followed that far. */
    site->strides = value == site->last_value ? site->strides + 1 : 0;
    site->last_value = value;
    bool clears = site->strides >= CLEARING_STORES && !step->load.bytes && !path.is_late;
    uint32_t earlier = overwrite(
        step, site, sites_number(site) | (path.is_late ? 0 : UNREAD) | (clears ? OPEN : 0));
    if (clears && !earlier)
        judges_consider(&now.question, &now.candidates, site, step, store, store->bytes);
    judge_silence(step, steps, earlier & SITE_BITS);
    now.last_store = path.step;
    now.float_bytes = 0;
}

static size_t size_of_block(uintptr_t start)
{
    for (size_t i = now.block_count; i-- > 0 && now.block_count - i <= RECENT_BLOCKS;)
        if (now.blocks[i % RECENT_BLOCKS].start == start)
            return now.blocks[i % RECENT_BLOCKS].bytes;
    struct block block;
    return tracking_find_holder(start, &block) && block.start == start ? block.bytes : 0;
}

static void follow_allocator(const struct copy *copy)
{
    enum { MOST_FREED_BYTES = 1 << 20 };
    const uint64_t *general = path.cpu->general;
    if (path.cpu->ip == (uintptr_t)malloc && !now.malloc_sp) {
        now.malloc_sp = general[RSP];
        now.requested = general[RDI];
    } else if (copy->action == ACTION_RETURN && now.malloc_sp && general[RSP] > now.malloc_sp) {
        now.blocks[now.block_count % RECENT_BLOCKS].start = general[RAX];
        now.blocks[now.block_count++ % RECENT_BLOCKS].bytes = now.requested;
        now.malloc_sp = 0;
    } else if (path.cpu->ip == (uintptr_t)free && general[RDI]) {
        size_t bytes = size_of_block(general[RDI]);
        settle_range(
            general[RDI], bytes < MOST_FREED_BYTES ? bytes : MOST_FREED_BYTES, FREED,
            path_blame(copy->address, copy->action == ACTION_CALL ? copy->owner : OWNER_LIBC));
    }
}

static void see(const struct step *step)
{
    const struct copy *copy = step->copy;
    now.era += copy->synchronizes;
    if (copy->float_bytes)
        now.float_bytes = copy->float_bytes;
    if (step->load.bytes) {
        settle_range(step->load.address, step->load.bytes, READ, 0);
        now.loaded[now.loads++ % COUNT_OF(now.loaded)] = step->load.address;
    }
    if (step->store.bytes && copy->masked)
        settle_range(step->store.address, step->store.bytes, READ, 0);
    else if (step->store.bytes)
        see_store(step);
    if (copy->action == ACTION_RETURN) /* the callee's result may have other uses */
        now.last_store = path.step;
    if (copy->action >= ACTION_JUMP && copy->action <= ACTION_RETURN)
        follow_allocator(copy);
}

static struct question ask(void)
{
    const struct line *line = now.question.site ? overlay_find(now.question.address) : NULL;
    bool is_open =
        line && line->marked == now.era && (line->marks[now.question.address % LINE_BYTES] & OPEN);
    return is_open ? now.question : (struct question){0};
}

const struct judge stores_judge = {begin, see, ask};
