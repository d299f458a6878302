#include "watch/outside.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "measure/python.h"
#include "measure/records.h"
#include "watch/remote.h"

enum { MOST_SYMBOL_BYTES = 4096 };

/* Our contexts are numbered above all that the library can have. */
static uint64_t last_context = UINT32_MAX;

struct writer {
    struct output output;
    struct records records;
    struct source *source;
    struct outside_extras *extras;
    FILE *names, *body; /* modules and contexts must come before what names them */
    struct pool pool;
    struct table modules, contexts;
};

static struct writer *writer_of(struct records *records)
{
    return (struct writer *)records->output;
}

static void write_text(struct output *output, const char *text)
{
    fputs(text, ((struct writer *)output)->body);
}

static void begin_next(struct records *records, const char *type)
{
    fprintf(writer_of(records)->body, "}\n{\"type\":\"%s\"", type);
}

static void write_line(FILE *out, json_t *record)
{
    json_dumpf(record, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(record);
}

/* The member "module". What is read may be anything, so it is taken only as a module's record. */
static json_t *name_module(struct writer *writer, const struct module_place *place)
{
    void **slot =
        table_slot(&writer->pool, &writer->modules, &place->module_id, sizeof place->module_id);
    if (!*slot && place->module_id) {
        json_t *record = remote_place_record(writer->source, place);
        uintptr_t bias = (uintptr_t)json_integer_value(json_object_get(record, "bias"));
        if (record && writer->extras)
            *slot = (void *)writer->extras->module_at(writer->extras, bias);
        if (!*slot && json_integer_value(json_object_get(record, "id")) == place->module_id) {
            write_line(writer->names, json_incref(record));
            *slot = (void *)(uintptr_t)place->module_id;
        }
        json_decref(record);
    }
    return *slot ? json_integer((json_int_t)(uintptr_t)*slot) : json_null();
}

/* The member "context". */
static json_t *name_context(struct writer *writer, struct common_frames frames)
{
    struct source *source = writer->source;
    void **slot = table_slot(&writer->pool, &writer->contexts, &frames, sizeof frames);
    uint32_t points[CONTEXT_MAX_DEPTH];
    size_t depth = 0, limit = frames.innermost ? frames.innermost : CONTEXT_MAX_DEPTH;
    context_id id = frames.context;
    for (; !*slot && id > TREE_PARTIAL_ROOT && depth < limit; depth++) {
        struct tree_node node = source->read_frame(source, id);
        points[depth] = node.point;
        id = node.parent;
    }
    for (uint64_t parent = 0; depth--; *slot = (void *)(parent = last_context)) {
        struct module_place place = remote_place(source, points[depth]);
        write_line(writer->names,
                   json_pack("{ss sI sI sb so sI so*}", "type", "context", "id",
                             (json_int_t)++last_context, "parent", (json_int_t)parent, "partial",
                             !parent && (id != TREE_WHOLE_ROOT || frames.innermost), "module",
                             name_module(writer, &place), "offset",
                             (json_int_t)(place.offset & INT64_MAX), "python",
                             place.module_id ? NULL : remote_place_record(source, &place)));
    }
    return *slot ? json_integer((json_int_t)(uintptr_t)*slot) : json_null();
}

static void add_variable(struct writer *writer, json_t *object, const struct extent *extent)
{
    char symbol[MOST_SYMBOL_BYTES] = "";
    for (size_t i = 0; extent->symbol && i < sizeof symbol - 1 && (!i || symbol[i - 1]); i++)
        writer->source->read_table(writer->source, symbol + i, (uintptr_t)extent->symbol + i, 1);
    json_object_set_new(object, "symbol", *symbol ? json_string(symbol) : NULL);
    json_object_set_new(object, "module", name_module(writer, &extent->place));
    json_object_set_new(object, "offset",
                        json_integer((json_int_t)(extent->place.offset & INT64_MAX)));
}

static void describe_object(struct records *records, const struct site *site,
                            const struct target *target)
{
    static const char *const kinds[] = {[BLOCK_HEAP] = "heap",
                                        [BLOCK_MAPPING] = "mapped",
                                        [BLOCK_STATIC] = "static",
                                        [BLOCK_UNSEEN] = "mapped"};
    struct writer *writer = writer_of(records);
    const char *name = writer->extras && target->block.kind == BLOCK_HEAP
                           ? writer->extras->name(writer->extras, site)
                           : NULL;
    json_t *object = json_pack("{ss sI so sb ss*}", "kind", kinds[target->block.kind], "bytes",
                               (json_int_t)target->block.bytes, "context",
                               name ? json_null() : name_context(writer, site->frames), "merged",
                               site->merged, "name", name);
    if (target->block.kind == BLOCK_UNSEEN)
        json_object_set_new(object, "name", json_string(target->region->name));
    if (target->block.kind == BLOCK_STATIC)
        add_variable(writer, object, target->extent);
    fputs(",\"object\":", writer->body);
    json_dumpf(object, writer->body, JSON_COMPACT);
    json_decref(object);
}

static char *describe(struct source *source, const struct inventory *inventory,
                      struct outside_request request)
{
    char *names = NULL, *body = NULL;
    size_t names_bytes, body_bytes;
    struct writer writer = {{write_text},
                            {&writer.output, begin_next, describe_object},
                            source,
                            request.extras,
                            .names = open_memstream(&names, &names_bytes),
                            .body = open_memstream(&body, &body_bytes)};
    if (!writer.names || !writer.body)
        return NULL;
    uint64_t own_bytes = inventory->accounting.own_bytes;
    json_t *start = json_pack("{ss ss sb sf}", "type", "snapshot", "label", request.label,
                              "outside", true, "time_ms", round(request.time_ms * 1e3) / 1e3);
    fputc('{', writer.body);
    json_dumpf(start, writer.body, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(12));
    json_decref(start);
    records_of_inventory(
        &writer.records, inventory, 0,
        request.kernel_peak_bytes > own_bytes ? request.kernel_peak_bytes - own_bytes : 0);
    fputs("}\n", writer.body);
    if (request.extras)
        request.extras->examine(request.extras, inventory, writer.body);
    bool whole = !fclose(writer.body) && fputs(body, writer.names) >= 0;
    whole &= !fclose(writer.names);
    free(body);
    pool_release(&writer.pool);
    return whole ? names : source->resize(names, 0);
}

/* What pointers look like there: the executable with its heap, and the mappings. */
static void find_addresses(const region_list *regions, uintptr_t among_mappings,
                           struct guess_tools *tools)
{
    tools->addresses[0] = guess_addresses_near(among_mappings);
    for (size_t i = 0; i < regions->count; i++)
        if (!strcmp(regions->items[i].name, "[heap]") &&
            regions->items[i].end - regions->items[0].start < GUESS_REACH_BYTES)
            tools->addresses[1] =
                (struct address_range){regions->items[0].start, regions->items[i].end};
}

static bool is_watched(const struct site *site)
{
    for (size_t i = 0; i < site->count; i++)
        if (block_last_look(&site->targets[i].block).watched)
            return true;
    return false;
}

struct outside_snapshot outside_take(struct source *source, struct outside_request request)
{
    static struct inventory inventory;

    inventory_take(&inventory, source,
                   &(struct plan){{.kernels = passes_for(vectors_available())},
                                  request.tolerance,
                                  .exact = request.exact});
    find_addresses(&inventory.measure.pages.regions, source->tables.main_thread,
                   &inventory.measure.plan.tools);
    struct outside_snapshot snapshot = {NULL, request.time_ms, inventory.accounting.rss_bytes,
                                        inventory.accounting.own_bytes, 0};
    bool has_python = python_is_in(source); /* a guess at its arenas is of no use */
    for (struct site *site = inventory.sites.items;
         site && site < inventory.sites.items + inventory.sites.count; site++) {
        site->wanted = (!request.spares_watched || !is_watched(site)) &&
                       !(has_python && python_is_arena(&site->largest.block));
        snapshot.listed_bytes += site->total.resident_bytes;
    }
    inventory_read(&inventory);
    if (snapshot.rss_bytes && !source->out_of_memory)
        snapshot.lines = describe(source, &inventory, request);
    inventory_release(&inventory);

    return snapshot;
}
