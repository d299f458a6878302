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

static const struct code_point *add(uintptr_t address)
{
    /* Neighbouring frames are mostly in one module, and asking module_at costs system calls. */
    static const struct module *module;
    if (!module || !module_holds(module, address))
        module = module_at(address);

    struct module_place *room =
        heap_reserve(HEAP_CONTEXTS, places, place_count, &place_capacity, sizeof *places);
    places = room ? room : places;
    struct code_point *point = room ? heap_allocate(HEAP_CONTEXTS, sizeof *point) : NULL;
    if (!point)
        return NULL;
    *point = (struct code_point){
        .id = (uint32_t)place_count,
        .rule = unwind_rule_at(address, module ? module->eh_frame_header : 0),
        .module = module,
        .address = address,
    };
    places[place_count++] = module_place_of(module, address);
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
