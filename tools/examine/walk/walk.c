#include "examine/walk/walk.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/crew.h"
#include "examine/walk/containers.h"
#include "examine/walk/shares.h"
#include "symbols/catalog.h"
#include "symbols/line_tables.h"
#include "symbols/lvalues.h"
#include "symbols/runtime.h"

enum {
    DISTINCT_HOLDERS = 4096,
    MOST_HOLDERS = UINT16_MAX,
    LONGEST_NAME = 72,
    MOST_NESTING = 32,
    TURNS_PER_CLOCK = 1 << 14,
    /* For each block of effort. */
    LEAVES_PER_BLOCK = 16,
    BYTES_PER_BLOCK = 1024,
    COST_OF_VISIT = 8, /* that leads to no address */
};

/* ---- Holders */

struct holder *walk_named_holder(struct walk *walk, const char *name, struct layout *layout)
{
    struct holder *holder = POOL_NEW(&walk->pool, struct holder);
    *holder = (struct holder){.name = name, .layout = layout};
    return holder;
}

/* A long name of a type loses what is in its angle brackets. */
static const char *brief(struct walk *walk, const char *type)
{
    const char *first = strchr(type, '<'), *last = strrchr(type, '>');
    return strlen(type) <= LONGEST_NAME / 2 || !first || last < first
               ? type
               : pool_format(&walk->pool, "%.*s<...%s", (int)(first - type), type, last);
}

static const char *name_after(struct walk *walk, const struct holder *parent,
                              const struct step *step)
{
    const char *name = parent->name;
    if (!name || strlen(name) > LONGEST_NAME)
        return *step->path ? pool_format(&walk->pool, "(%s).%s", brief(walk, parent->layout->name),
                                         step->path)
                           : name;
    bool is_many = parent->container && !parent->is_single;
    return pool_format(&walk->pool, "%s%s%s%s", name, is_many ? "[]" : "",
                       *step->path ? lvalues_separator(&parent->layout->entry, parent->is_single)
                                   : "",
                       step->path);
}

/* A path that comes back to the same member, or by a pointer to the same type, keeps its name. */
static struct holder *earlier_turn(struct holder *parent, const struct step *step,
                                   const struct layout *layout)
{
    for (struct holder *holder = parent; holder && layout; holder = holder->parent)
        if (holder->layout == layout && !holder->is_pool &&
            (holder->step == step || (step->container == &plain_pointer &&
                                      holder->container == &plain_pointer && holder->is_single)))
            return holder;
    return NULL;
}

struct holder *walk_holder(struct walk *walk, struct holder *parent, struct step *step,
                           struct layout *layout)
{
    struct holder *last = step->last_holder;
    if (last && last->layout == layout && (last->parent == parent || last == parent))
        return last;
    const void *key[] = {parent, step, layout}, *short_key[] = {NULL, step, layout};
    void **slot = table_slot(&walk->pool, &walk->paths, key, sizeof key);
    if (!*slot)
        *slot = earlier_turn(parent, step, layout);
    if (!*slot) {
        void **any = table_slot(&walk->pool, &walk->paths, short_key, sizeof short_key);
        if (!*any || walk->paths.count < 2 * DISTINCT_HOLDERS) {
            struct holder *holder = *any =
                walk_named_holder(walk, name_after(walk, parent, step), layout);
            holder->parent = parent;
            holder->step = step;
            holder->container = step->container;
        }
        *slot = *any;
    }
    return step->last_holder = *slot;
}

/* ---- Taking blocks */

bool walk_is_out_of_time(struct walk *walk)
{
    if (++walk->turns % TURNS_PER_CLOCK == 0 && examination_is_overdue(walk->examination))
        walk->is_overdue = walk->is_cut = true;
    return walk->is_overdue || walk->source->out_of_memory;
}

void walk_charge(struct walk *walk, struct step *step, uintptr_t address, enum yield yield)
{
    /* In leaves. What is far from the last has to be read by itself. */
    static const struct {
        uint16_t near, far;
    } costs[] = {[YIELD_NOTHING] = {COST_OF_VISIT, 1024},
                 [YIELD_LEAF] = {1, 256},
                 [YIELD_OBJECT] = {128, 2048}};
    bool is_near = address - step->last_address + PAGE_BYTES < 2 * PAGE_BYTES ||
                   address < walk->blocks.lowest || address >= walk->blocks.end;
    step->last_address = address;
    if (walk->is_whole)
        return;
    step->spent += is_near ? costs[yield].near : costs[yield].far;
    walk->is_cut |= walk_is_spent(walk, step);
}

struct walked_block walk_reach(struct walk *walk, struct step *step, uintptr_t start)
{
    if (!start || walk_is_spent(walk, step) || walk_is_out_of_time(walk))
        return (struct walked_block){0};
    cache_expect(&walk->cache, start);
    struct walked_block block = blocks_untaken_at(&walk->blocks, start);
    bool is_leaf =
        step->container->holds_text || (step->element && step->element->kind < DECLARED_STRUCT &&
                                        !step->element->steps.count && !step->container->has_nodes);
    walk_charge(walk, step, start,
                !block.state ? YIELD_NOTHING
                : is_leaf    ? YIELD_LEAF
                             : YIELD_OBJECT);
    return block;
}

void walk_compare(struct walk *walk, struct holder *holder, const struct walked_block *block,
                  uintptr_t address, uint64_t bytes)
{
    uint64_t hash = 0;
    if (!bytes || bytes > CACHE_WINDOW_BYTES)
        return;
    for (uint64_t done = 0, part; done < bytes; done += part) {
        part = bytes - done < CACHE_VIEW_BYTES ? bytes - done : CACHE_VIEW_BYTES;
        hash = XXH3_64bits_withSeed(cache_view(&walk->cache, address + done, part), part, hash);
    }
    struct repeat value = {hash, 1, address, (uint32_t)bytes,
                           .cost = (uint32_t)walk_cost(walk, block->bytes)};
    repeats_add(&holder->repeats, &walk->pool, value);
    shares_note_value(walk, block, &value);
}

void walk_read_later(struct walk *walk, struct holder *holder, uintptr_t first, uint64_t count)
{
    struct layout *layout = holder->layout;
    holder->figures.objects += (double)count;
    if (!layout || !count ||
        (!layout->steps.count && (layout->is_library || !layout->fields.count)))
        return;
    if (!layout->steps.count && count * layout->size <= CACHE_VIEW_BYTES)
        layout_measure(layout, &walk->pool, &walk->cache, first, count);
    else
        LIST_PUSH(walk->source, walk->jobs, (struct job){first, count, holder});
}

void walk_take(struct walk *walk, struct holder *holder, const struct walked_block *block,
               uintptr_t first, uint64_t count)
{
    if (!holder->number && walk->holders.count < MOST_HOLDERS) {
        holder->number = (uint32_t)walk->holders.count;
        holder->offset = first - block->start;
        *LIST_ADD(&walk->pool, walk->holders) = holder;
    }
    walk->is_overdue |= !holder->number;
    block->state->holder = (uint16_t)holder->number;
    holder->figures.blocks++;
    holder->figures.bytes += (double)block->bytes;
    holder->figures.resident_bytes += (double)walk_resident(walk, block);
    walk_read_later(walk, holder, first, count);
}

/* ---- Reading objects */

static bool leads_on(const struct walk *walk, const struct layout *layout)
{
    LIST_EACH (step, layout->steps)
        if (!walk_is_spent(walk, step))
            return true;
    return false;
}

static void visit(struct walk *walk, struct holder *holder, struct step *step, uintptr_t address)
{
    uint64_t spent = step->spent;
    if (walk_is_spent(walk, step))
        return;
    step->container->visit(walk, holder, step, address);
    step->spent += step->spent == spent && !walk->is_whole ? COST_OF_VISIT : 0;
    walk->is_cut |= walk_is_spent(walk, step);
}

void walk_follow(struct walk *walk, struct holder *holder, uintptr_t address, uint64_t count)
{
    const struct layout *layout = holder->layout;
    if (++walk->nesting < MOST_NESTING)
        for (uint64_t i = 0; i < count && leads_on(walk, layout) && !walk_is_out_of_time(walk); i++)
            LIST_EACH (step, layout->steps)
                visit(walk, holder, step, address + i * layout->size + step->offset);
    walk->nesting--;
}

/* Of an array that there is no time for, evenly spread windows are read. */
static void read_objects(struct walk *walk, struct job job)
{
    struct layout *layout = job.holder->layout;
    uint64_t size = layout->size, bytes = job.count * size;
    uint64_t at_once = size > CACHE_VIEW_BYTES ? 1 : CACHE_WINDOW_BYTES / size;
    uint64_t stride =
        walk->streamed_bytes / 2 > walk->most_bytes ? job.count : bytes / walk->most_bytes + 1;
    bool is_measured = !layout->is_library && layout->fields.count;
    for (uint64_t i = 0;
         i < job.count && (is_measured || leads_on(walk, layout)) && !walk_is_out_of_time(walk);
         i += at_once * stride) {
        uint64_t count = job.count - i < at_once ? job.count - i : at_once;
        uintptr_t address = job.address + i * size, end = job.address + bytes;
        if (bytes > CACHE_VIEW_BYTES) {
            if (!page_is_present(pages_run(&walk->cache.pages, address, &end)) &&
                end - address >= count * size) {
                i += (end - address) / size / (at_once * stride) * (at_once * stride);
                i -= (end - address) / size >= at_once * stride ? at_once * stride : 0;
                continue;
            }
            if (size <= CACHE_VIEW_BYTES)
                cache_stream(&walk->cache, address, count * size);
            walk->streamed_bytes += count * size;
            walk->turns |= TURNS_PER_CLOCK - 1;
            walk->is_cut |= stride > 1 && count < job.count;
        }
        if (!layout->is_library)
            layout_measure(layout, &walk->pool, &walk->cache, address, count);
        walk_follow(walk, job.holder, address, count);
    }
}

void walk_defer(struct walk *walk, enum evidence evidence, struct lead lead)
{
    LIST_PUSH(walk->source, walk->leads[evidence], lead);
}

/* Once half of a queue is spent, the rest moves up, so a long list takes no more room than a short
 * one. */
static bool pop(void *items, size_t *count, size_t *next, void *item, size_t size)
{
    if (*next == *count)
        return false;
    memcpy(item, (char *)items + (*next)++ * size, size);
    if (2 * *next >= *count) {
        *count -= *next;
        memcpy(items, (char *)items + *next * size, *count * size);
        *next = 0;
    }
    return true;
}

#define QUEUE_POP(queue, item)                                                                     \
    pop((queue).items, &(queue).count, &(queue).next, &(item), sizeof(item))

/* Until nothing stronger than `limit` is left. */
static void proceed(struct walk *walk, enum evidence limit)
{
    struct job job;
    struct lead lead;
    for (enum evidence evidence = 0; evidence < limit && !walk_is_out_of_time(walk);) {
        if (QUEUE_POP(walk->jobs, job)) {
            read_objects(walk, job);
            evidence = 0;
        } else if (QUEUE_POP(walk->leads[evidence], lead)) {
            pointers_take(walk, lead);
            evidence = 0;
        } else {
            evidence++;
        }
    }
}

/* ---- The walk */

static bool open_modules(struct walk *walk)
{
    struct examination *examination = walk->examination;
    bool has_types = false;
    LIST_EACH (module, examination->modules) {
        struct walked_module *walked = POOL_NEW(&walk->pool, struct walked_module);
        struct image *image = &walked->lookup.image;
        const struct binary *binary = module->binary;
        *walked =
            (struct walked_module){module, {.model = &examination->model}, .start = UINTPTR_MAX};
        bool wanted = runtime_is_walked(binary);
        if (*binary->file_name == '/')
            image_open(image, &walked->lookup.pool, binary, (struct image_wishes){.dwarf = wanted});
        GElf_Phdr segment;
        for (int i = 0; image->main.elf && gelf_getphdr(image->main.elf, i, &segment); i++)
            if (segment.p_type == PT_LOAD) {
                uintptr_t start = module->bias + segment.p_vaddr;
                walked->start = start < walked->start ? start : walked->start;
                walked->end = start + segment.p_memsz;
            }
        if (image->dwarf)
            line_tables_keep_only_files(image->dwarf);
        has_types |= image->dwarf != NULL;
        *LIST_ADD(&walk->pool, walk->modules) = walked;
    }
    return has_types;
}

struct walked_module *walk_module_at(const struct walk *walk, uintptr_t address)
{
    LIST_EACH (module, walk->modules)
        if (address >= (*module)->start && address < (*module)->end)
            return *module;
    return NULL;
}

bool walk_is_on_stack(const struct walk *walk, uintptr_t address)
{
    LIST_EACH (stack, walk->stacks)
        if (address >= stack->start && address < stack->end)
            return true;
    return false;
}

static void count_block(void *count, const struct walked_block *block)
{
    *(uint64_t *)count += !block->known;
}

/* Decides how much there is time for, by a survey of the blocks. */
static void plan(struct walk *walk)
{
    const struct examination *examination = walk->examination;
    uint64_t effort = examination->effort_blocks, count = 0;
    bool is_deep = effort > UINT32_MAX;
    /* If each plot had a twin, the survey would have some pairs of them. */
    walk->survey_stride = (size_t)sqrt((double)blocks_plot_count(&walk->blocks)) / 4 + 1;
    if (is_deep) /* all blocks will be needed, and are learnt of quickest in order */
        walk->survey_stride = 1;
    blocks_each_small(&walk->blocks, walk->survey_stride, count_block, &count);
    count = count * walk->survey_stride + examination->blocks.count;
    walk->is_whole = count <= effort;
    walk->survey_stride = walk->is_whole ? 1 : walk->survey_stride;
    walk->most_leaves = is_deep ? UINT64_MAX : effort * LEAVES_PER_BLOCK;
    walk->most_bytes = is_deep ? UINT64_MAX : effort * BYTES_PER_BLOCK;
    cache_open(&walk->cache, examination,
               examination->cache_bytes ? examination->cache_bytes
               : is_deep                ? 1U << 30
               : walk->is_whole         ? count * 128
                                        : 0);
}

static void survey(struct walk *walk)
{
    blocks_open(&walk->blocks, walk->examination, &walk->pool);
    plan(walk);
}

/* It touches nothing but the modules, so the survey can go on meanwhile. */
static void index_variables(struct walk *walk)
{
    LIST_EACH (module, walk->modules)
        if ((*module)->lookup.image.dwarf)
            catalog_variables(&(*module)->lookup);
}

struct preparation {
    void (*step)(struct walk *walk);
    struct walk *walk;
};

static void *prepare(void *argument)
{
    const struct preparation *preparation = argument;
    preparation->step(preparation->walk);
    return NULL;
}

static void run(struct walk *walk)
{
    struct preparation parts[] = {{index_variables, walk}, {survey, walk}};
    if (examination_crew_size(walk->examination, UINT64_MAX) >= COUNT_OF(parts))
        crew_run(prepare, parts, COUNT_OF(parts), sizeof *parts);
    else
        survey(walk);
    LIST_ADD(&walk->pool, walk->holders);
    roots_follow(walk);
    proceed(walk, EVIDENCE_SITE);
    sites_take_rest(walk, false);
    proceed(walk, EVIDENCES);
    /* What only weak evidence has reached, such as a string, speaks for its site too. */
    sites_take_rest(walk, true);
    proceed(walk, EVIDENCES);
    sites_estimate_rest(walk);
    results_write(walk);
    cache_close(&walk->cache);
}

void walk_examine(struct examination *examination)
{
    struct pool own = {0};
    struct walk *walk = POOL_NEW(&own, struct walk);
    walk->examination = examination;
    walk->source = examination->source;
    walk->layouts.pool = &walk->pool;
    if (open_modules(walk))
        run(walk);
    LIST_EACH (module, walk->modules) {
        image_close(&(*module)->lookup.image);
        pool_release(&(*module)->lookup.pool);
    }
    free(walk->jobs.items);
    free(walk->items.slots);
    for (size_t i = 0; i < EVIDENCES; i++)
        free(walk->leads[i].items);
    pool_release(&walk->pool);
    pool_release(&own);
}
