#include "context/points.h"

#include "base/lock.h"

struct index points_by_address;

static struct lock lock;
static struct module_place *places; /* by id */
static size_t place_count = 1, place_capacity;

bool point_is_current(const struct code_point *point)
{
    return point->module ? module_holds(point->module, point->address)
                         : !module_exists_at(point->address);
}

static uint32_t add_place(struct module_place place)
{
    struct module_place *room =
        heap_reserve(HEAP_CONTEXTS, places, place_count, &place_capacity, sizeof *places);
    if (!room)
        return 0;
    places = room;
    places[place_count] = place;
    return (uint32_t)place_count++;
}

static const struct code_point *add(uintptr_t address)
{
    /* Neighbouring frames are mostly in one module, and asking module_at costs system calls. */
    static const struct module *module;
    if (!module || !module_holds(module, address))
        module = module_at(address);

    if (module && module->permanent && !module->lends_tables) {
        ((struct module *)module)->lends_tables = true;
        unwind_own_tables(module->eh_frame_header);
    }

    uint32_t id = add_place(module_place_of(module, address));
    struct code_point *point = id ? heap_allocate(HEAP_CONTEXTS, sizeof *point) : NULL;
    if (!point)
        return NULL;
    *point = (struct code_point){
        .id = id,
        .rule = unwind_rule_at(address, module ? module->eh_frame_header : 0),
        .module = module,
        .address = address,
    };
    return index_store(&points_by_address, HEAP_CONTEXTS, address, (uintptr_t)point) ? point : NULL;
}

const struct code_point *points_intern(uintptr_t address)
{
    lock_acquire(&lock);
    const struct code_point *point = points_find(address);
    if (!point || !point_is_current(point))
        point = add(address);
    lock_release(&lock);
    return point;
}

uint32_t points_add_place(struct module_place place)
{
    lock_acquire(&lock);
    uint32_t id = add_place(place);
    lock_release(&lock);
    return id;
}

struct module_place points_place(uint32_t id)
{
    lock_acquire(&lock);
    struct module_place place = places[id];
    lock_release(&lock);
    return place;
}

void points_publish(struct tables *tables)
{
    tables->instructions = (uintptr_t)&places;
}
