/*
 * Reads the arenas from end to end. Each member of a crew takes every nth, and keeps its own types
 * and tallies, so that they share nothing until those are added up.
 */
#include "examine/python/census.h"

#include "base/crew.h"

enum { PIECE_BYTES = 8 * ARENA_POOL_BYTES }; /* it stays in cache until it is counted */

struct counter {
    struct interpreter python;
    struct pool pool;
    arena_list arenas;
    size_t next, step; /* among those */
    struct remainder *remainders;
    struct datum *data; /* by number */
    LIST(uintptr_t) arrays;
    struct python_type *last_type;
    char apart[CREW_APART_BYTES];
};

/* The pool that is being counted. */
struct count {
    const struct arena *arena;
    size_t size;           /* of its blocks */
    struct repeats *texts; /* of the site that has made those that no datum refers to */
    uint64_t text_bytes, marked_bytes;
};

static void count_object(struct counter *counter, struct count *count, uintptr_t address,
                         const char *object, struct python_type *type)
{
    struct interpreter *python = &counter->python;
    const struct arena *arena = count->arena;
    size_t size = count->size;
    type->objects++;
    type->bytes += size;
    if (type->sort == SORT_NDARRAY)
        *LIST_ADD(python->pool, counter->arrays) = address;
    size_t place = (address - arena->start) / ARENA_MARK_BYTES;
    struct mark mark = arena->marks ? arena->marks[place] : (struct mark){0};
    if (mark.half != census_half_of(address))
        mark.datum = 0;
    if (!mark.datum && (arena->is_import || !census_is_text(type)))
        return;
    struct python_value value = values_in_object(python, object, type->sort);
    if (value.address + value.bytes > size)
        value = values_in_object(python, object, SORT_OTHER);
    if (!mark.datum) {
        values_add_object(python, count->texts, address, object, value, 1, size);
        count->text_bytes += size;
        return;
    }
    struct datum *datum = &counter->data[mark.datum];
    uint64_t references = 1 + (arena->more_references ? arena->more_references[place] : 0);
    values_add_object(python, &datum->repeats, address, object, value, references, size);
    data_give_bytes(python, &datum->object_bytes, arena->site, size);
    count->marked_bytes += size;
}

/* Most blocks are objects, after the header that their type calls for; the rest are their parts. */
static void count_block(struct counter *counter, struct count *count, uintptr_t address,
                        const char *block)
{
    for (size_t at = 0; at <= 32 && at + 16 <= count->size; at += 16) {
        uint64_t header[2];
        memcpy(header, block + at, sizeof header);
        if (header[0] >> 32 & 0xffff)
            continue;
        if (header[1] != counter->last_type->address)
            counter->last_type = objects_type_at(&counter->python, header[1]);
        struct python_type *type = counter->last_type;
        /* An array without references is the one whose data is being freed. */
        if (type->sort && type->header_bytes == at && (header[0] || type->sort == SORT_NDARRAY)) {
            count_object(counter, count, address + at, block + at, type);
            return;
        }
    }
}

static void give_to_maker(struct counter *counter, uint16_t site, uint16_t maker, uint64_t bytes)
{
    if (maker == site || !bytes)
        return;
    counter->remainders[site].given_bytes += bytes;
    data_give_bytes(&counter->python, &counter->remainders[maker].made_bytes, site, bytes);
}

static void count_pool(struct counter *counter, const struct arena *arena, uintptr_t start,
                       const char *pool)
{
    struct pool_header header;
    memcpy(&header, pool, sizeof header);
    size_t size = ((size_t)header.size_class + 1) * ARENA_ALIGNMENT;
    if (!(uint32_t)header.used || size > DATA_LARGEST_IN_ARENA ||
        header.last_offset != ARENA_POOL_BYTES - size)
        return;
    bool is_free[ARENA_POOL_BYTES / ARENA_ALIGNMENT] = {0};
    for (uintptr_t next = header.first_free;
         next - start <= ARENA_POOL_BYTES - size && !is_free[(next - start) / ARENA_ALIGNMENT];
         memcpy(&next, pool + (next - start), sizeof next))
        is_free[(next - start) / ARENA_ALIGNMENT] = true;
    uint16_t text_maker = arena->makers[census_kind_of(header.size_class, true)];
    struct count count = {arena, size, .texts = &counter->remainders[text_maker].repeats};
    uint64_t bytes = 0;
    for (size_t at = sizeof header; at < header.fresh_offset && at <= header.last_offset;
         at += size)
        if (!is_free[at / ARENA_ALIGNMENT]) {
            count_block(counter, &count, start + at, pool + at);
            bytes += size;
        }
    counter->remainders[arena->site].given_bytes += count.marked_bytes;
    give_to_maker(counter, arena->site, text_maker, count.text_bytes);
    give_to_maker(counter, arena->site, arena->makers[census_kind_of(header.size_class, false)],
                  bytes - count.text_bytes - count.marked_bytes);
}

static void count_arena(struct counter *counter, const struct arena *arena, char *piece)
{
    struct remainder *remainder = &counter->remainders[arena->site];
    remainder->arenas++;
    remainder->bytes += arena->resident_bytes;
    uintptr_t end = (arena->start + ARENA_BYTES) / ARENA_POOL_BYTES * ARENA_POOL_BYTES;
    for (uintptr_t at = arena->start + -arena->start % ARENA_POOL_BYTES; at < end;
         at += PIECE_BYTES) {
        size_t bytes = end - at < PIECE_BYTES ? end - at : PIECE_BYTES;
        if (!objects_read(&counter->python, piece, at, bytes))
            break;
        for (size_t pool = 0; pool < bytes; pool += ARENA_POOL_BYTES)
            count_pool(counter, arena, at + pool, piece + pool);
    }
}

static void *count_arenas(void *argument)
{
    struct counter *counter = argument;
    char *piece = pool_allocate(&counter->pool, PIECE_BYTES + PAGE_BYTES, 1); /* with padding */
    for (; counter->next < counter->arenas.count &&
           !examination_is_overdue(counter->python.examination);
         counter->next += counter->step)
        count_arena(counter, &counter->arenas.items[counter->next], piece);
    return NULL;
}

static void add_by_site(struct interpreter *python, uint64_t **sum, const uint64_t *part)
{
    for (size_t site = 0; part && site <= python->examination->site_count; site++)
        data_give_bytes(python, sum, (uint16_t)site, part[site]);
}

static void add_up(struct data *data, struct remainder *remainders, struct counter *counter)
{
    struct interpreter *python = data->python;
    size_t last_site = python->examination->site_count;
    objects_add_counts(python, &counter->python);
    for (size_t site = 0; site <= last_site; site++) {
        remainders[site].arenas += counter->remainders[site].arenas;
        remainders[site].bytes += counter->remainders[site].bytes;
        remainders[site].given_bytes += counter->remainders[site].given_bytes;
        add_by_site(python, &remainders[site].made_bytes, counter->remainders[site].made_bytes);
        repeats_absorb(&remainders[site].repeats, python->pool, counter->remainders[site].repeats);
    }
    for (size_t i = 0; i < data->list.count; i++) {
        const struct datum *part = &counter->data[i + 1];
        repeats_absorb(&data->list.items[i]->repeats, python->pool, part->repeats);
        add_by_site(python, &data->list.items[i]->object_bytes, part->object_bytes);
    }
    LIST_EACH (array, counter->arrays)
        *LIST_ADD(python->pool, data->arrays) = *array;
    pool_adopt(python->pool, &counter->pool);
}

static int compare_addresses(const void *left, const void *right)
{
    return ORDER(*(const uintptr_t *)left, *(const uintptr_t *)right);
}

const struct remainder *census_take(struct data *data, arena_list arenas)
{
    struct interpreter *python = data->python;
    size_t sites = python->examination->site_count + 1;
    size_t count = examination_crew_size(python->examination, arenas.count * ARENA_BYTES);
    struct counter *counters = pool_allocate(python->pool, count, sizeof *counters);
    for (size_t i = 0; i < count; i++) {
        struct counter *counter = &counters[i];
        *counter = (struct counter){{python->examination, &counter->pool, .layout = python->layout},
                                    .arenas = arenas,
                                    .next = i,
                                    .step = count,
                                    .last_type = objects_type_at(python, 0)};
        counter->remainders = pool_allocate(&counter->pool, sites, sizeof *counter->remainders);
        counter->data = pool_allocate(&counter->pool, data->list.count + 1, sizeof *counter->data);
    }
    crew_run(count_arenas, counters, count, sizeof *counters);

    struct remainder *remainders = pool_allocate(python->pool, sites, sizeof *remainders);
    bool is_whole = true;
    for (size_t i = 0; i < count; i++) {
        is_whole &= counters[i].next >= arenas.count;
        add_up(data, remainders, &counters[i]);
    }
    LIST_SORT(data->arrays, compare_addresses);
    return is_whole ? remainders : NULL;
}
