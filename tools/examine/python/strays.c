/* Reads the objects that a datum refers to and that the pass over the arenas will not give it. */
#include "examine/python/data.h"
#include "measure/order.h"

enum {
    HEAD_BYTES = 40, /* which tell where a value lies */
    RUN_BYTES = 128 << 10,
};

/* Of the host's memory, with padding. */
struct window {
    uintptr_t start, end;
    char copy[VALUE_MOST_BYTES + 2 * DATA_LARGEST_IN_ARENA];
};

/* Up to `end` if that can be read, and as many bytes as are needed in any case. */
static bool move_window(struct interpreter *python, struct window *window, uintptr_t address,
                        size_t needed, uintptr_t end)
{
    if (address >= window->start && address < window->end && needed <= window->end - address)
        return true;
    window->start = address;
    window->end = end > address + needed ? end : address + needed;
    if (objects_read(python, window->copy, address, window->end - address))
        return true;
    window->end = address + needed;
    if (objects_read(python, window->copy, address, needed))
        return true;
    window->start = window->end = 0;
    return false;
}

static void add_stray(struct interpreter *python, struct datum *datum, const struct stray *stray,
                      struct window *window, uintptr_t run_end, uint64_t *weights)
{
    static const char nothing[DATA_LARGEST_IN_ARENA];
    uintptr_t address = stray->address;
    const char *object = move_window(python, window, address, HEAD_BYTES, run_end)
                             ? window->copy + (address - window->start)
                             : nothing;
    uint64_t header[2];
    memcpy(header, object, sizeof header);
    struct python_value value =
        values_in_object(python, object, objects_type_at(python, header[1])->sort);
    uint64_t bytes = value.address + value.bytes;
    if (move_window(python, window, address, bytes, run_end))
        object = window->copy + (address - window->start);
    else
        value = values_in_object(python, nothing, SORT_OTHER);
    bool is_owned = bytes > DATA_LARGEST_IN_ARENA && !stray->is_taken;
    values_add_object(python, &datum->repeats, address, object, value, stray->references,
                      is_owned ? bytes : 0);
    if (!is_owned)
        return;
    const struct examined_block *block = objects_block_at(python, address);
    if (!block) {
        data_give_bytes(python, &datum->object_bytes, (uint16_t)python->examination->site_count,
                        bytes);
        return;
    }
    const struct block_origin_facts *origin = &python->examination->origins.items[block->origin];
    data_give_bytes(python, &datum->object_bytes, origin->site, bytes);
    if (block_is_small(&origin->record))
        weights[origin->site] += block_weight(&origin->record);
}

/* Few small blocks have a record, and so a site. Those stand for the rest. */
static void deal_out(const struct interpreter *python, struct datum *datum, const uint64_t *weights)
{
    size_t count = python->examination->site_count;
    double all = 0;
    for (size_t site = 0; site < count; site++)
        all += (double)weights[site];
    if (!(all > 0))
        return;
    for (size_t site = 0; site < count; site++)
        datum->object_bytes[site] +=
            (uint64_t)((double)datum->object_bytes[count] * (double)weights[site] / all);
    datum->object_bytes[count] = 0;
}

static uint64_t address_of(const void *stray)
{
    return ((const struct stray *)stray)->address;
}

/* Neighbours are read together. */
void strays_add(struct interpreter *python, struct datum *datum, struct stray *strays, size_t count)
{
    static struct window window;
    struct examination *examination = python->examination;
    uint64_t *weights = pool_allocate(python->pool, examination->site_count + 1, sizeof *weights);
    order_by_key(examination->source, strays, count, sizeof *strays, address_of);
    window.start = window.end = 0;
    for (size_t i = 0, last = 0; i < count; i++) {
        last = last > i ? last : i;
        while (last + 1 < count && strays[last + 1].address - strays[last].address <= PAGE_BYTES &&
               strays[last + 1].address - strays[i].address < RUN_BYTES)
            last++;
        add_stray(python, datum, &strays[i], &window, strays[last].address + HEAD_BYTES, weights);
    }
    deal_out(python, datum, weights);
}
