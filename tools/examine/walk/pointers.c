/* Plain pointers, which say less than a container does: how much, depends on the block's size. */
#include <stdlib.h>

#include "examine/walk/containers.h"

enum { LEAST_POOL_BYTES = BLOCK_LARGE_BYTES, MOST_TEXT_HEADER = 24, LEAST_ARM_BYTES = 24 };

static bool is_text(const struct layout *layout)
{
    return layout->kind == DECLARED_CHAR;
}

static bool is_record(const struct layout *layout)
{
    return layout->kind == DECLARED_STRUCT;
}

/* A pool may be untyped so far, or mere bytes, or a header before its items. */
static bool may_be_pool(struct walk *walk, const struct walked_block *block)
{
    const struct holder *holder = walk_holder_of(walk, block);
    return block->bytes >= LEAST_POOL_BYTES &&
           (!holder || holder->is_pool ||
            (holder->layout && !holder->layout->is_library &&
             (holder->layout->is_flexible ||
              (holder->layout->size == 1 && holder->figures.room < 1))));
}

static bool is_array_of(const struct walk *walk, const struct walked_block *block,
                        const struct layout *layout)
{
    uint64_t bytes = walk_count(walk, block, layout->size) * layout->size;
    return walk_has_size(walk, block, bytes) && layout_fills(layout, bytes);
}

/* C++'s new[] keeps the number of objects with a destructor just before them. 0 if it is not so. */
static uint64_t count_in_cookie(struct walk *walk, const struct walked_block *block,
                                struct lead lead)
{
    const struct layout *layout = lead.layout;
    uint64_t cookie = layout->alignment > sizeof(size_t) ? layout->alignment : sizeof(size_t);
    if (lead.address - block->start != cookie || block->state->holder || !is_record(layout) ||
        lead.step->is_internal || lead.step->container == &union_arm)
        return 0;
    uint64_t count = cache_word(&walk->cache, lead.address - sizeof(size_t));
    return count <= block->bytes / layout->size &&
                   walk_has_size(walk, block, cookie + count * layout->size)
               ? count
               : 0;
}

static enum evidence evidence_of(struct walk *walk, const struct walked_block *block,
                                 struct lead lead)
{
    const struct layout *layout = lead.layout;
    uint64_t within = lead.address - block->start;
    bool is_untaken = !block->state->holder;
    if (layout->size > block->bytes - within || lead.address % layout->alignment)
        return EVIDENCES;
    if (is_untaken && !within && is_record(layout) &&
        (walk_has_size(walk, block, layout->size) ||
         (layout->is_flexible && block->bytes < LEAST_POOL_BYTES)))
        return EVIDENCE_EXACT;
    if (count_in_cookie(walk, block, lead))
        return EVIDENCE_EXACT;
    if (lead.step->is_internal || lead.step->container == &union_arm)
        return EVIDENCES;
    if (is_text(layout))
        return is_untaken && within <= MOST_TEXT_HEADER ? EVIDENCE_TEXT : EVIDENCES;
    if (is_untaken && !within && (layout->is_flexible || is_array_of(walk, block, layout)))
        return layout->size == 1 ? EVIDENCE_TEXT : EVIDENCE_ARRAY;
    if (is_record(layout) && may_be_pool(walk, block))
        return EVIDENCE_INTERIOR;
    return is_untaken && !within && layout->steps.count && !(block->state->marks & MARK_PREFIX)
               ? EVIDENCE_PREFIX
               : EVIDENCES;
}

/* What a pointer to void leads to is told by a vtable, or else by where it was allocated. */
static void visit_untyped(struct walk *walk, struct lead lead, const struct walked_block *block)
{
    if (lead.address != block->start || block->state->holder || lead.step->is_internal)
        return;
    lead.layout = block->bytes >= sizeof(void *) ? vtables_class_at(walk, block->start) : NULL;
    if (!lead.layout || !walk_has_size(walk, block, lead.layout->size))
        lead.layout = sites_plain_element(walk, block);
    if (lead.layout && is_record(lead.layout) && evidence_of(walk, block, lead) <= EVIDENCE_ARRAY)
        walk_defer(walk, EVIDENCE_ARRAY, lead);
}

/* Whether the block's size would do for another arm of the same union too. */
static bool has_rival(struct walk *walk, const struct walked_block *block, struct lead lead)
{
    const struct layout *outer = lead.parent->layout;
    LIST_EACH (step, outer->steps) {
        const struct layout *other =
            step->container == &union_arm && step->offset == lead.step->offset
                ? layout_of_target(&walk->layouts, step)
                : NULL;
        if (other && other != lead.layout && walk_has_size(walk, block, other->size))
            return true;
    }
    return false;
}

/* A tag may be in the bits that no address has, or in those that alignment leaves clear. */
static bool take_off_tag(struct walk *walk, struct lead *lead, const struct walked_block *block)
{
    uint64_t tag = lead->address - block->start;
    lead->address = block->start;
    return tag < lead->layout->alignment && lead->step->container != &union_arm &&
           evidence_of(walk, block, *lead) == EVIDENCE_EXACT && !lead->layout->is_flexible;
}

static void visit_pointer(struct walk *walk, struct holder *parent, struct step *step,
                          uintptr_t address)
{
    uintptr_t word = cache_word(&walk->cache, address);
    struct lead lead = {pointers_without_high_tag(word), parent, step, NULL};
    if (!word)
        return;
    struct walked_block block = blocks_at(&walk->blocks, lead.address);
    bool is_on_stack =
        !block.state && step->container != &union_arm && walk_is_on_stack(walk, word);
    lead.layout = block.state || is_on_stack ? layout_of_target(&walk->layouts, step) : NULL;
    bool is_open = block.state && (!block.state->holder || block.bytes >= LEAST_POOL_BYTES);
    walk_charge(walk, step, lead.address,
                !is_open ? YIELD_NOTHING
                : lead.layout && (is_text(lead.layout) ||
                                  (lead.address != block.start && may_be_pool(walk, &block)))
                    ? YIELD_LEAF
                    : YIELD_OBJECT);
    /* One that is kept in the heap may well have outlived its frame. */
    if (is_on_stack && lead.layout && is_record(lead.layout) && lead.layout->steps.count)
        walk_defer(walk, parent->step ? EVIDENCE_PREFIX : EVIDENCE_ARRAY, lead);
    if (!is_open)
        return;
    if (!lead.layout) {
        if (word == lead.address)
            visit_untyped(walk, lead, &block);
        return;
    }
    if ((word != lead.address || word % lead.layout->alignment) &&
        !take_off_tag(walk, &lead, &block))
        return;
    if (step->container == &union_arm &&
        (lead.layout->size < LEAST_ARM_BYTES || has_rival(walk, &block, lead)))
        return;
    /* The object of a class with several bases starts before all but the first of them. */
    struct layout *dynamic = lead.layout->has_vtable ? vtables_class_at(walk, block.start) : NULL;
    if (dynamic && walk_has_size(walk, &block, dynamic->size))
        lead = (struct lead){block.start, parent, step, dynamic};
    enum evidence evidence = evidence_of(walk, &block, lead);
    if (dynamic && evidence == EVIDENCE_EXACT)
        pointers_take(walk, lead);
    else if (evidence < EVIDENCES)
        walk_defer(walk, step->container == &union_arm ? EVIDENCE_PREFIX : evidence, lead);
}

const struct container plain_pointer = {.visit = visit_pointer};
const struct container union_arm = {.visit = visit_pointer};

/* ---- Pools */

static uintptr_t *slot_of_item(struct walk *walk, uintptr_t address)
{
    /* Neighbours get neighbouring slots, since they are often reached in a row. */
    size_t i = (address >> 4) + ((address >> 14) * GOLDEN_FACTOR >> 32);
    while (walk->items.slots[i &= walk->items.capacity - 1] && walk->items.slots[i] != address)
        i++;
    return &walk->items.slots[i];
}

static bool is_new_item(struct walk *walk, uintptr_t address)
{
    if (2 * walk->items.count >= walk->items.capacity) {
        __typeof__(walk->items) old = walk->items;
        walk->items.capacity = old.capacity ? 4 * old.capacity : 4096;
        walk->items.slots = memset(pool_malloc(walk->items.capacity * sizeof address), 0,
                                   walk->items.capacity * sizeof address);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i])
                *slot_of_item(walk, old.slots[i]) = old.slots[i];
        free(old.slots);
    }
    uintptr_t *slot = slot_of_item(walk, address);
    bool is_new = !*slot;
    walk->items.count += is_new;
    *slot = address;
    return is_new;
}

/* A pool counts only with the items that are reached. */
static void take_item(struct walk *walk, const struct walked_block *block, struct lead lead)
{
    walk->is_cut |= walk->items.count >= walk->most_leaves;
    uintptr_t end = lead.address + 1;
    if (walk->items.count >= walk->most_leaves ||
        !page_is_present(pages_run(&walk->cache.pages, lead.address, &end)) ||
        !is_new_item(walk, lead.address))
        return;
    struct holder *holder = lead.parent, *old = walk_holder_of(walk, block);
    if (!holder->is_pool || holder->layout != lead.layout) {
        void **slot = table_slot(&walk->pool, &walk->pools, &lead.layout->name, sizeof(void *));
        if (!*slot) {
            const char *name = walk_holder(walk, lead.parent, lead.step, lead.layout)->name;
            *slot = walk_named_holder(walk, name, lead.layout);
        }
        holder = *slot;
        holder->is_pool = holder->is_single = true;
    }
    double bytes = (double)block->bytes, resident = (double)walk_resident(walk, block);
    if (old && !old->is_pool) {
        old->figures.bytes -= bytes;
        old->figures.resident_bytes -= resident;
        old->figures.objects -= old->layout->size == 1 ? bytes : 0;
    }
    if (!old || !old->is_pool || !holder->number) {
        walk_take(walk, holder, block, block->start, 0);
        holder->figures.bytes -= bytes;
        holder->figures.resident_bytes -= resident;
    }
    holder->figures.bytes += (double)lead.layout->size;
    holder->figures.resident_bytes += (double)lead.layout->size;
    walk_read_later(walk, holder, lead.address, 1);
}

/* ---- Taking */

enum { NO_TEXT = -1, UNREAD_TEXT = -2 };

/* Or one of those: there is time for only so many long ones. Rust's has no terminator. */
static long text_length(struct walk *walk, const struct walked_block *block, uintptr_t address,
                        bool of_rust)
{
    uint64_t rest = block->start + block->bytes - address;
    for (uint64_t done = 0; done < rest; done += CACHE_VIEW_BYTES) {
        if (done >= CACHE_WINDOW_BYTES)
            return NO_TEXT;
        if (done && (walk->long_text_bytes += CACHE_VIEW_BYTES) > walk->most_bytes)
            return UNREAD_TEXT;
        size_t bytes = rest - done < CACHE_VIEW_BYTES ? rest - done : CACHE_VIEW_BYTES, length = 0;
        const unsigned char *text =
            (const unsigned char *)cache_view(&walk->cache, address + done, bytes);
        while (length < bytes && text[length] >= '\t')
            length++;
        if (length < bytes)
            return text[length] ? NO_TEXT : (long)(done + length);
    }
    return of_rust ? (long)rest : NO_TEXT;
}

void pointers_compare_text(struct walk *walk, struct holder *holder,
                           const struct walked_block *block, uintptr_t address)
{
    long length = text_length(walk, block, address, !strcmp(holder->layout->name, "str"));
    uint64_t rest = block->start + block->bytes - address;
    /* A buffer that merely starts with a short string is no copy of another. */
    if (length > 0 && ((holder->container && holder->container->holds_text) ||
                       rest <= 2 * (uint64_t)length + 2 * MOST_TEXT_HEADER))
        walk_compare(walk, holder, block, address, (uint64_t)length);
    else if (length == UNREAD_TEXT)
        holder->has_stand_ins = true;
    else
        holder->other_than_text += length || rest > 1 + walk_slack(walk, block);
}

static void take_text(struct walk *walk, const struct walked_block *block, struct lead lead)
{
    if (lead.address != block->start && text_length(walk, block, lead.address, false) == NO_TEXT)
        return;
    struct holder *holder = walk_holder(walk, lead.parent, lead.step, containers_text(walk, false));
    walk_take(walk, holder, block, lead.address, block->start + block->bytes - lead.address);
    pointers_compare_text(walk, holder, block, lead.address);
}

/* The variable that is there may have no location, or be in a frame without debug information. */
static void follow_on_stack(struct walk *walk, struct lead lead)
{
    const void *key[] = {(const void *)lead.address, lead.layout};
    void **seen = table_slot(&walk->pool, &walk->stack_objects, key, sizeof key);
    if (*seen || lead.address % lead.layout->alignment ||
        !walk_is_on_stack(walk, lead.address + lead.layout->size - 1))
        return;
    struct holder *holder = *seen = walk_holder(walk, lead.parent, lead.step, lead.layout);
    holder->is_single |= holder->figures.blocks < 1;
    walk_follow(walk, holder, lead.address, 1);
}

void pointers_take(struct walk *walk, struct lead lead)
{
    struct walked_block block = blocks_at(&walk->blocks, lead.address);
    if (!block.state) {
        follow_on_stack(walk, lead);
        return;
    }
    struct layout *layout = lead.layout;
    enum evidence now = evidence_of(walk, &block, lead);
    if (now == EVIDENCES)
        return;
    if (now == EVIDENCE_INTERIOR) {
        take_item(walk, &block, lead);
        return;
    }
    /* A pointer may be stale, or never have been set. */
    const struct layout *by_site = sites_element(walk, &block);
    bool is_disputed =
        by_site && by_site != layout && by_site->size > 1 && !layout->has_vtable &&
        (now != EVIDENCE_EXACT || by_site->size == block.bytes) &&
        (is_record(by_site) || by_site->kind != layout->kind || by_site->size != layout->size);
    if (is_disputed && now != EVIDENCE_PREFIX)
        return;
    /* The container alone knows how much of its buffer holds objects. */
    if (now == EVIDENCE_ARRAY && by_site && by_site->size > 1 && !sites_plain_element(walk, &block))
        return;
    if (is_text(layout)) {
        take_text(walk, &block, lead);
        return;
    }
    struct holder *holder = walk_holder(walk, lead.parent, lead.step, layout);
    uint64_t count = lead.address != block.start ? count_in_cookie(walk, &block, lead)
                     : now == EVIDENCE_PREFIX || layout->is_flexible
                         ? 1
                         : walk_count(walk, &block, layout->size);
    holder->is_single = holder->figures.blocks > 0 ? holder->is_single && count == 1 : count == 1;
    if (now == EVIDENCE_PREFIX) {
        block.state->marks |= MARK_PREFIX;
        walk_follow(walk, holder, block.start, 1);
        return;
    }

    walk_take(walk, holder, &block, lead.address, count);
    if (!layout->steps.count && block.bytes < BLOCK_LARGE_BYTES)
        walk_compare(walk, holder, &block, block.start,
                     walk_slack(walk, &block) ? count * layout->size : block.bytes);
}
