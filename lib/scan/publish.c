#include "scan/publish.h"

#include <string.h>

#include "base/heap.h"
#include "base/host.h"
#include "base/own.h"
#include "base/self.h"
#include "context/points.h"
#include "context/python.h"
#include "context/tree.h"
#include "measure/sites.h"
#include "objects/shadow.h"
#include "objects/statics.h"
#include "profile/header.h"
#include "state/health.h"
#include "state/ledger.h"

enum { LEAST_UNNAMED_BYTES = 1 << 20 };

/* lib/build.mk names it as the entry address. */
__attribute__((used)) struct tables published_tables;

static struct extent *extents;
static size_t extent_count, extent_capacity;

static enum allocator find_allocator(void)
{
    const struct module *module =
        host_is_allocator_code((uintptr_t)host.malloc) ? module_at((uintptr_t)host.malloc) : NULL;
    if (!module)
        return ALLOCATOR_GLIBC;
    const char *name = basename(module->path);
    return strstr(name, "jemalloc")   ? ALLOCATOR_JEMALLOC
           : strstr(name, "tcmalloc") ? ALLOCATOR_TCMALLOC
                                      : ALLOCATOR_OTHER;
}

void publish_start(bool forked)
{
    struct tables *tables = &published_tables;
    tables->started_ns = ledger_started_ns();
    tables->start_ns = header_start_ns();
    tables->forked = forked;
    tables->read_ns = tables->read_rss_bytes = 0;
    tables->shares_pages |= forked;
    if (tables->layout)
        return;
    tables->main_thread = (uintptr_t)__builtin_thread_pointer();
    tables->allocator = (uint8_t)find_allocator();
    tables->granule_bits = (uint8_t)shadow_scale.granule_bits;
    tables->shadow_regions = (uintptr_t)shadow_regions;
    tables->own_ranges = (uintptr_t)own_ranges;
    tables->own_range_count = (uintptr_t)&own_range_count;
    tables->python = (uintptr_t)&python_found;
    blocks_publish(tables);
    tree_publish(tables);
    points_publish(tables);
    tables->layout = TABLES_LAYOUT;
}

void publish_note_fork(void)
{
    published_tables.shares_pages = true;
}

void publish_note_reading(uint64_t time_ns, uint64_t rss_bytes)
{
    published_tables.read_ns = time_ns;
    published_tables.read_rss_bytes = rss_bytes;
}

static void add(const struct module *module, struct extent extent)
{
    struct extent *room =
        heap_reserve(HEAP_OBJECTS, extents, extent_count, &extent_capacity, sizeof extent);
    if (!room) {
        health_report_loss("out of memory for static variables");
        return;
    }
    extents = room;
    extent.place = module_place_of(module, extent.start);
    extents[extent_count++] = extent;
}

/* Without symbols, or among many small variables, .bss is still read. */
static void add_unnamed(const struct module *module, uintptr_t start, uintptr_t end)
{
    start = (start + 7) & ~(uintptr_t)7;
    if (end >= start + LEAST_UNNAMED_BYTES)
        add(module, (struct extent){.start = start, .bytes = (end - start) & ~(uintptr_t)7});
}

static void add_segment(const struct module *module, const Elf64_Phdr *segment,
                        uint64_t least_bytes)
{
    uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
    uintptr_t bss = start + segment->p_filesz, unnamed = bss;
    bool of_allocator = !module->executable && host_is_allocator_code(start);
    add(module, (struct extent){.start = start,
                                .bytes = segment->p_memsz,
                                .is_segment = true,
                                .of_allocator = of_allocator});
    if (of_allocator)
        return;
    /* Spares reading the symbols of most libraries. */
    struct static_table table =
        segment->p_memsz >= least_bytes ? statics_large(module) : (struct static_table){0};
    for (size_t i = 0; i < table.count; i++) {
        const struct static_variable *variable = &table.variables[i];
        if (!variable->writable || variable->start < start || variable->start >= end)
            continue;
        add(module,
            (struct extent){variable->start, variable->bytes, .initialized = variable->start < bss,
                            .symbol = variable->name});
        if (variable->start >= bss) {
            add_unnamed(module, unnamed, variable->start);
            unnamed = variable->start + variable->bytes;
        }
    }
    add_unnamed(module, unnamed, end);
}

static void add_module(const struct module *module, void *least_bytes)
{
    for (size_t i = 0; i < module->segment_count && !module->ours; i++)
        if (module->segments[i].p_type == PT_LOAD && module->segments[i].p_flags & PF_W)
            add_segment(module, &module->segments[i], *(uint64_t *)least_bytes);
}

void publish_statics(uint64_t rss_bytes)
{
    uint64_t least_bytes = sites_least_bytes(rss_bytes);
    published_tables.extent_count = extent_count = 0;
    modules_each(add_module, &least_bytes);
    published_tables.extents = (uintptr_t)extents;
    published_tables.extent_count = extent_count;
}

static bool read_table(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    (void)source;
    return memcpy(into, (const void *)address, bytes);
}

static struct tree_node read_frame(struct source *source, context_id context)
{
    (void)source;
    return tree_get(context);
}

void publish_open(struct source *source)
{
    self_open(source);
    source->read_table = read_table;
    source->read_frame = read_frame;
    source->tables = published_tables;
    source->forked = published_tables.forked;
    source->shares_pages = published_tables.shares_pages || !source->has_pagemap;
    source->last_inherited = blocks_last_inherited();
}
