/*
 * What allocation contexts add to the walk: a second opinion on plain pointers, more places to
 * start from, and an estimate of the small blocks that were not reached.
 */
#include "examine/walk/containers.h"
#include "symbols/destination.h"

enum {
    MOST_LEVELS = 8,
    FEWEST_ALIKE = 8,
    DOUBT_SHARES = 32,
    LEAST_TELLING_VALUES = 1024,
    LEAST_COMPARED_SHARES = 256, /* of the heap: a holder that has less is no reason to read all */
    EFFORT_PER_SAMPLE = 64,
    FEW_OBJECTS = 64, /* of a type, which are read in any case */
    EXACT_CLASSES = 256,
    SIZE_CLASSES = EXACT_CLASSES + BLOCK_LARGE_BYTES / 64
};

struct site_type {
    struct layout *layout;             /* of what its blocks hold; may be NULL */
    const struct container *container; /* if they are nodes */
    uint64_t node_bytes, offset;
    const char *name;
    bool is_followed, is_certain, has_classes;
    bool has_tails; /* its blocks are one struct each, and then what that points to */
    uint64_t unreached;
    struct holder *own;     /* made for it */
    struct holder *reached; /* of the first block that the walk took */
    uint64_t alike, unlike; /* blocks that it took with that type, and with others */
};

struct site_types {
    struct table by_context, by_frame;
    context_id last_context; /* neighbours often share one */
    struct site_type *last;
};

static struct site_type *site_of(struct walk *walk, const struct walked_block *block)
{
    context_id context = walk_origin(walk, block)->record.context;
    if (!context)
        return NULL;
    if (!walk->sites)
        walk->sites = POOL_NEW(&walk->pool, struct site_types);
    if (context == walk->sites->last_context)
        return walk->sites->last;
    walk->sites->last_context = context;
    void **slot = table_slot(&walk->pool, &walk->sites->by_context, &context, sizeof context);
    return walk->sites->last = *slot = *slot ? *slot : POOL_NEW(&walk->pool, struct site_type);
}

static void follow_context(struct walk *walk, struct site_type *site, context_id context)
{
    struct destination_facts sum = {.is_returned = true};
    uint64_t size = 0;
    for (int level = 0; context && sum.is_returned && level < MOST_LEVELS; level++) {
        struct examined_frame frame;
        context = examination_step_out(walk->examination, context, &frame);
        struct walked_module *module =
            frame.module ? walk_module_at(walk, frame.module->bias + frame.offset) : NULL;
        if (!module)
            break;
        void **slot = table_slot(&walk->pool, &walk->sites->by_frame, &frame, sizeof frame);
        struct destination *found = *slot;
        if (!found) {
            *slot = found = POOL_NEW(&walk->pool, struct destination);
            *found = destination_find(&module->lookup, frame.offset);
        }
        struct layout *layout =
            found->element.addr ? layout_of(&walk->layouts, &module->lookup, found->element) : NULL;
        if (found->is_text) {
            site->layout = containers_text(walk, false);
            site->is_certain = true;
            return;
        }
        if (destination_add(&sum, &size, found->facts, layout ? layout->size : 0))
            site->layout = layout;
    }
    site->name = sum.name;
    site->is_certain = sum.is_certain;
    Dwarf_Die value = site->layout ? site->layout->entry : (Dwarf_Die){0};
    if (site->layout && (site->container = containers_unwrap_node(&value, &site->offset))) {
        site->node_bytes = site->layout->size;
        site->layout = layout_of(&walk->layouts, site->layout->lookup, value);
    }
}

struct layout *sites_element(struct walk *walk, const struct walked_block *block)
{
    struct site_type *site = site_of(walk, block);
    if (site && !site->is_followed && !walk->examination->sizes_are_rounded)
        follow_context(walk, site, walk_origin(walk, block)->record.context);
    if (site)
        site->is_followed = true;
    struct layout *layout = site ? site->layout : NULL;
    if (!layout || site->container)
        return layout && block->bytes == site->node_bytes ? layout : NULL;
    bool fits =
        site->is_certain ? block->bytes % layout->size == 0 : layout_fills(layout, block->bytes);
    return fits || (layout->is_flexible && block->bytes + layout->alignment > layout->size) ? layout
                                                                                            : NULL;
}

struct layout *sites_plain_element(struct walk *walk, const struct walked_block *block)
{
    struct layout *layout = sites_element(walk, block);
    const struct site_type *site = site_of(walk, block);
    return layout && !site->container && !site->is_certain ? layout : NULL;
}

/* ---- Blocks that were not reached */

static struct holder *own_holder(struct walk *walk, struct site_type *site, struct layout *layout)
{
    if (site->own && site->own->layout == layout)
        return site->own;
    /* A container that the walk had no time to finish goes on under its name. */
    struct holder *match = NULL;
    size_t matches = 0;
    for (size_t i = 1; i < walk->holders.count && site->container && walk->is_cut; i++) {
        struct holder *holder = walk->holders.items[i];
        if (holder->layout == layout && holder->container == site->container && holder->step &&
            walk_is_spent(walk, holder->step))
            match = holder, matches++;
    }
    site->own = matches == 1 ? match : walk_named_holder(walk, site->name, layout);
    site->own->container = site->container ? site->container : &plain_pointer;
    return site->own;
}

static bool points_to_tail(struct walk *walk, const struct walked_block *block,
                           const struct site_type *site)
{
    const struct layout *layout = site->layout;
    if (!layout || layout->kind != DECLARED_STRUCT || site->is_certain || layout->is_flexible ||
        block->bytes <= layout->size || block->bytes >= BLOCK_LARGE_BYTES)
        return false;
    /* In an array, a struct may point to the next. */
    LIST_EACH (step, layout->steps) {
        uint64_t offset = cache_word(&walk->cache, block->start + step->offset) - block->start;
        const struct layout *target =
            step->container == &plain_pointer ? layout_of_target(&walk->layouts, step) : layout;
        if (offset >= layout->size && offset < block->bytes &&
            (target ? target != layout : offset % layout->size != 0))
            return true;
    }
    return false;
}

static bool was_cut_short(const struct walk *walk, const struct holder *holder)
{
    for (; holder && holder->layout; holder = holder->parent)
        LIST_EACH (step, holder->layout->steps)
            if (walk_is_spent(walk, step))
                return true;
    return false;
}

/*
 * Without calling contexts, a site is just a size. A block is taken for what the others of its size
 * were only if the walk left off among those, and if it has an address wherever they have.
 */
static bool passes_for(struct walk *walk, const struct walked_block *block,
                       const struct site_type *site, const struct holder *holder)
{
    const region_list *regions = &walk->examination->regions;
    if (!holder->layout || site->alike < FEWEST_ALIKE || block->bytes >= BLOCK_LARGE_BYTES ||
        !was_cut_short(walk, holder))
        return false;
    LIST_EACH (step, holder->layout->steps) {
        uintptr_t word = cache_word(&walk->cache, block->start + holder->offset + step->offset);
        const struct region *region = regions_from(regions, word);
        if (word && step->container == &plain_pointer &&
            (region == regions->items + regions->count || region->start > word))
            return false;
    }
    return true;
}

static void take_by_site(struct walk *walk, const struct walked_block *block,
                         struct site_type *site)
{
    /* Each sample is on a page of its own, so of many, only a part is read. */
    bool is_read = walk->is_whole || block->bytes >= BLOCK_LARGE_BYTES ||
                   (block->start * GOLDEN_FACTOR >> 32) % walk->examination->blocks.count <
                       walk->examination->effort_blocks / EFFORT_PER_SAMPLE;
    bool is_probed = is_read || !site->unreached++;
    struct layout *layout = sites_element(walk, block),
                  *dynamic =
                      is_probed || site->has_classes ? vtables_class_at(walk, block->start) : NULL;
    site->has_tails |= is_probed && points_to_tail(walk, block, site);
    bool has_tail =
        site->has_tails && block->bytes > site->layout->size && block->bytes < BLOCK_LARGE_BYTES;
    layout = has_tail ? site->layout : layout;
    site->has_classes |= dynamic != NULL;
    struct holder *holder = site->unlike <= site->alike / 16 ? site->reached : NULL;
    if (holder && walk->examination->sizes_are_rounded && !passes_for(walk, block, site, holder))
        holder = NULL;
    if (dynamic && dynamic->size == block->bytes && !dynamic->is_library)
        layout = dynamic;
    if (layout && layout->size == 1 && layout->kind == DECLARED_CHAR)
        layout = containers_text(walk, false);
    if (holder && ((layout && layout->size > 1 && holder->layout && holder->layout != layout) ||
                   (!layout && !walk->is_cut)))
        holder = NULL;
    if ((!holder && !layout) || (holder && holder->is_pool))
        return;
    bool is_by_site = !holder;
    holder = holder ? holder : own_holder(walk, site, layout);
    uint64_t size = holder->layout ? holder->layout->size : 1,
             offset = is_by_site ? site->offset : holder->offset;
    bool is_one = holder->layout && (holder->layout->is_flexible || has_tail ||
                                     (holder->container && holder->container->has_nodes) ||
                                     walk_has_size(walk, block, size));
    if (is_one && !holder->layout->is_flexible && offset + size > block->bytes)
        return;
    /* How much of a container's buffer is in use is not known, so that is counted and not read. */
    bool is_buffer =
        !is_one && (is_by_site ? site->is_certain : holder->container != &plain_pointer);
    struct holder_figures before = holder->figures;
    holder->has_tails |= has_tail;
    holder->is_single |= is_one && is_by_site && !site->container;
    uint64_t count = is_one ? 1 : is_buffer ? 0 : block->bytes / size;
    is_read |= before.blocks < FEW_OBJECTS;
    walk_take(walk, holder, block, block->start + (is_one ? offset : 0), is_read ? count : 0);
    holder->figures.objects += is_read ? 0 : (double)count;
    double share = before.bytes > 0 ? (double)block->bytes / before.bytes : 0;
    holder->figures.objects += !is_buffer  ? 0
                               : share > 0 ? share * before.objects
                                           : (double)block->bytes / (double)size;
    holder->figures.room += share * before.room;
    holder->figures.spare_bytes += share * before.spare_bytes;
    holder->figures.link_bytes += site->container ? (double)(walk_cost(walk, block->bytes) - size)
                                                  : share * before.link_bytes;
    block->state->marks |= MARK_STAND_IN;
    holder->has_stand_ins = holder->has_stand_ins || was_cut_short(walk, holder);
}

static void take_by_vtable(void *argument, const struct walked_block *block)
{
    struct walk *walk = argument;
    struct layout *dynamic =
        !block->state->holder && block->bytes >= sizeof(void *) && !walk_is_out_of_time(walk)
            ? vtables_class_at(walk, block->start)
            : NULL;
    if (!dynamic || !walk_has_size(walk, block, dynamic->size))
        return;
    void **slot = table_slot(&walk->pool, &walk->classes, &dynamic, sizeof(void *));
    *slot = *slot ? *slot : walk_named_holder(walk, NULL, dynamic);
    walk_take(walk, *slot, block, block->start, 1);
}

/* A pointer to it would give a better name, and its copies are to be found among one holder's. */
static bool is_plain_text(struct walk *walk, const struct walked_block *block)
{
    const struct layout *layout = sites_plain_element(walk, block);
    return layout && layout->kind == DECLARED_CHAR && block->bytes < BLOCK_LARGE_BYTES;
}

void sites_take_rest(struct walk *walk, bool is_last)
{
    LIST_EACH (known, walk->examination->blocks) {
        struct walked_block block = blocks_known(&walk->blocks, known);
        struct holder *holder = walk_holder_of(walk, &block);
        struct site_type *site = holder ? site_of(walk, &block) : NULL;
        if (!site)
            continue;
        site->reached = site->reached ? site->reached : holder;
        site->alike += site->reached->layout == holder->layout;
        site->unlike += site->reached->layout != holder->layout;
    }
    LIST_EACH (known, walk->examination->blocks) {
        struct walked_block block = blocks_known(&walk->blocks, known);
        struct site_type *site = block.state->holder ? NULL : site_of(walk, &block);
        if (site && !walk_is_out_of_time(walk) && (is_last || !is_plain_text(walk, &block)))
            take_by_site(walk, &block, site);
        if (walk->is_whole && !is_last && block.bytes >= BLOCK_LARGE_BYTES)
            take_by_vtable(walk, &block);
    }
    if (walk->is_whole && !is_last)
        blocks_each_small(&walk->blocks, 1, take_by_vtable, walk);
}

/* ---- Small blocks without a context */

struct size_class {
    double blocks, bytes; /* that are left */
    double weight;        /* of the samples that the walk did not reach */
    struct holder *sole;  /* that has nearly all of those, if any does */
    double sole_weight, lead;
};

static size_t class_of(uint64_t bytes)
{
    return bytes < EXACT_CLASSES ? bytes : EXACT_CLASSES + bytes / 64 - EXACT_CLASSES / 64;
}

static void add_unreached(struct holder *holder, double blocks, double bytes)
{
    struct holder_figures *figures = &holder->figures;
    double share = bytes / figures->bytes;
    figures->objects += figures->objects == figures->blocks ? blocks : share * figures->objects;
    figures->room += share * figures->room;
    figures->spare_bytes += share * figures->spare_bytes;
    figures->link_bytes += share * figures->link_bytes;
    figures->blocks += blocks;
    figures->bytes += bytes;
    figures->resident_bytes += bytes;
    holder->guessed_blocks += blocks;
}

/* The holder of a sample that stands for unreached blocks, or NULL. */
static struct holder *stand_in(struct walk *walk, const struct walked_block *block)
{
    return block->state->marks & MARK_STAND_IN && block->bytes < BLOCK_LARGE_BYTES
               ? walk_holder_of(walk, block)
               : NULL;
}

struct survey {
    struct walk *walk;
    double bytes; /* that are left */
    struct size_class classes[SIZE_CLASSES];
};

static void count_block(void *argument, const struct walked_block *block)
{
    struct survey *survey = argument;
    if (block->known || block->state->holder || block->bytes >= BLOCK_LARGE_BYTES)
        return;
    struct size_class *class = &survey->classes[class_of(block->bytes)];
    class->blocks += (double)survey->walk->survey_stride;
    class->bytes += (double)(survey->walk->survey_stride * block->bytes);
    survey->bytes += (double)(survey->walk->survey_stride * block->bytes);
}

static void compare_block(void *argument, const struct walked_block *block)
{
    struct survey *survey = argument;
    struct walk *walk = survey->walk;
    struct holder *holder =
        block->bytes < BLOCK_LARGE_BYTES ? survey->classes[class_of(block->bytes)].sole : NULL;
    if (!holder || holder->offset >= block->bytes || holder->repeats.count >= walk->most_leaves ||
        (block->state->holder && !stand_in(walk, block)) || block->state->marks & MARK_COMPARED ||
        walk_is_out_of_time(walk))
        return;
    block->state->marks |= MARK_COMPARED;
    if (block->start - walk->cache.window_start >= walk->cache.window_bytes)
        cache_stream(&walk->cache, block->start, BLOCKS_PLOT_BYTES);
    pointers_compare_text(walk, holder, block, block->start + holder->offset);
}

/*
 * Only the values that a part has once may have copies that it does not show. If many did, one in
 * `stride` of those would have come twice.
 */
static bool is_settled(const struct holder *holder, size_t stride)
{
    const struct repeats *repeats = &holder->repeats;
    uint64_t doubtful = repeats->count / DOUBT_SHARES;
    return stride > 1 && repeats->count >= LEAST_TELLING_VALUES &&
           (repeats_seen(repeats, 1) < doubtful || repeats_seen(repeats, 2) * stride < doubtful);
}

/* Copies show only among all strings, so those that were not reached are compared too. */
static void compare_rest(struct survey *survey)
{
    struct walk *walk = survey->walk;
    const size_t strides[] = {walk->survey_stride, 1};
    for (size_t pass = 0; pass < COUNT_OF(strides); pass++) {
        bool any = false;
        for (size_t i = 0; i < SIZE_CLASSES; i++) {
            struct size_class *class = &survey->classes[i];
            const struct layout *layout = class->sole ? class->sole->layout : NULL;
            if (!layout || layout->kind != DECLARED_CHAR ||
                class->sole_weight < 0.9 * class->weight ||
                (pass && (class->sole->figures.bytes < survey->bytes / LEAST_COMPARED_SHARES ||
                          is_settled(class->sole, *strides))))
                class->sole = NULL;
            any |= class->sole != NULL;
        }
        if (any)
            blocks_each_small(&walk->blocks, strides[pass], compare_block, survey);
    }
}

void sites_estimate_rest(struct walk *walk)
{
    struct survey *survey = POOL_NEW(&walk->pool, struct survey);
    struct size_class *classes = survey->classes;
    survey->walk = walk;
    blocks_each_small(&walk->blocks, walk->survey_stride, count_block, survey);
    LIST_EACH (known, walk->examination->blocks) {
        struct walked_block block = blocks_known(&walk->blocks, known);
        struct holder *holder = stand_in(walk, &block);
        if (block.bytes >= BLOCK_LARGE_BYTES || (block.state->holder && !holder))
            continue;
        struct size_class *class = &classes[class_of(block.bytes)];
        double weight = (double)block_weight(&walk_origin(walk, &block)->record);
        class->weight += weight;
        class->sole = class->lead > 0 ? class->sole : holder;
        class->lead += class->sole == holder ? weight : -weight;
    }
    LIST_EACH (known, walk->examination->blocks) {
        struct walked_block block = blocks_known(&walk->blocks, known);
        struct holder *holder = stand_in(walk, &block);
        if (!holder)
            continue;
        struct size_class *class = &classes[class_of(block.bytes)];
        double weight = (double)block_weight(&walk_origin(walk, &block)->record),
               share = weight / class->weight;
        /* A sample speaks for no more than a few times what it was drawn from. */
        share = share * class->bytes > 3 * weight ? 3 * weight / class->bytes : share;
        class->sole_weight += class->sole == holder ? weight : 0;
        if (class->blocks > 0 && holder->figures.bytes > 0)
            add_unreached(holder, share * class->blocks, share * class->bytes);
    }
    compare_rest(survey);
}
