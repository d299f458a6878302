#include "objects/statics.h"

#include <stdlib.h>
#include <string.h>

#include "base/index.h"
#include "base/lock.h"
#include "context/module_file.h"
#include "objects/blocks.h"
#include "objects/symbols.h"
#include "state/health.h"

static struct lock lock;
static struct index tables_by_module;

/* Two passes over the symbols: the first only measures, the second fills one allocation. */
struct collection {
    const struct module *module;
    size_t least_bytes;
    struct static_variable *variables;
    char *names;
    size_t count, name_bytes, max_count, max_name_bytes;
};

static const Elf64_Phdr *segment_holding(const struct module *module, uint32_t type,
                                         const struct symbol *symbol)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uint64_t offset = symbol->address - segment->p_vaddr;
        if (segment->p_type == type && offset < segment->p_memsz &&
            symbol->bytes <= segment->p_memsz - offset)
            return segment;
    }
    return NULL;
}

static void collect(const struct symbol *symbol, void *argument)
{
    struct collection *collection = argument;
    if (symbol->bytes < collection->least_bytes)
        return;
    const Elf64_Phdr *segment = segment_holding(collection->module, PT_LOAD, symbol);
    size_t name_bytes = strlen(symbol->name) + 1;
    if (!segment || collection->count == collection->max_count ||
        name_bytes > collection->max_name_bytes - collection->name_bytes)
        return;
    if (collection->variables)
        collection->variables[collection->count] = (struct static_variable){
            .start = collection->module->bias + symbol->address,
            .bytes = symbol->bytes,
            .name = memcpy(collection->names + collection->name_bytes, symbol->name, name_bytes),
            .writable = segment->p_flags & PF_W &&
                        !segment_holding(collection->module, PT_GNU_RELRO, symbol),
        };
    collection->count++;
    collection->name_bytes += name_bytes;
}

/* Among aliases the longest comes first, and then the name that a programmer would have written. */
static int compare_variables(const void *left_pointer, const void *right_pointer)
{
    const struct static_variable *left = left_pointer, *right = right_pointer;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    if (left->bytes != right->bytes)
        return left->bytes > right->bytes ? -1 : 1;
    int underscores = (int)strspn(left->name, "_") - (int)strspn(right->name, "_");
    return underscores ? underscores : strcmp(left->name, right->name);
}

static size_t drop_overlaps(struct static_variable *variables, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || variables[i].start - variables[kept - 1].start >= variables[kept - 1].bytes)
            variables[kept++] = variables[i];
    return kept;
}

static struct static_table *read_table(const struct module *module, size_t least_bytes)
{
    struct file_image image = module->ours ? (struct file_image){0} : module_file_map(module);
    struct collection size = {module, least_bytes, .max_count = SIZE_MAX,
                              .max_name_bytes = SIZE_MAX};
    symbols_each_in_image(image.bytes, image.length, SYMBOL_VARIABLE, collect, &size);

    struct static_table *table = heap_allocate(
        HEAP_OBJECTS, sizeof *table + size.count * sizeof *size.variables + size.name_bytes);
    if (table) {
        struct static_variable *variables = (struct static_variable *)(table + 1);
        struct collection all = {module,
                                 least_bytes,
                                 .variables = variables,
                                 .names = (char *)(variables + size.count),
                                 .max_count = size.count,
                                 .max_name_bytes = size.name_bytes};
        symbols_each_in_image(image.bytes, image.length, SYMBOL_VARIABLE, collect, &all);
        qsort(variables, all.count, sizeof *variables, compare_variables);
        *table = (struct static_table){variables, drop_overlaps(variables, all.count)};
    }
    module_file_unmap(image);
    return table;
}

static struct static_table table_of(const struct module *module, uint32_t least_bytes)
{
    uint64_t key = (uint64_t)least_bytes << 32 | module->id;
    lock_acquire(&lock);
    struct static_table *table = (void *)index_find(&tables_by_module, key);
    if (!table && (table = read_table(module, least_bytes)) &&
        !index_store(&tables_by_module, HEAP_OBJECTS, key, (uintptr_t)table)) {
        heap_free(HEAP_OBJECTS, table);
        table = NULL;
    }
    lock_release(&lock);
    if (!table)
        health_report_loss("out of memory for static variables");
    return table ? *table : (struct static_table){0};
}

struct static_table statics_large(const struct module *module)
{
    return table_of(module, BLOCK_LARGE_BYTES);
}

const struct static_variable *statics_find(const struct module *module, uintptr_t address)
{
    struct static_table table = table_of(module, 1);
    for (size_t low = 0, high = table.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct static_variable *variable = &table.variables[middle];
        if (address < variable->start)
            high = middle;
        else if (address - variable->start >= variable->bytes)
            low = middle + 1;
        else
            return variable;
    }
    return NULL;
}
