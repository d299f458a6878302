#include "context/points.h"

#include "base/lock.h"

struct index points_by_address;

static struct lock lock;
static struct index points_by_id;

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

    struct code_point *point = heap_allocate(HEAP_CONTEXTS, sizeof *point);
    if (!point)
        return NULL;
    *point = (struct code_point){
        .id = (uint32_t)points_by_id.count + 1,
        .rule = unwind_rule_at(address, module ? module->eh_frame_header : 0),
        .module = module,
        .address = address,
    };
    if (!index_store(&points_by_id, HEAP_CONTEXTS, point->id, (uintptr_t)point)) {
        heap_free(HEAP_CONTEXTS, point);
        return NULL;
    }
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

const struct code_point *points_get(uint32_t id)
{
    lock_acquire(&lock);
    uint64_t point = index_find(&points_by_id, id);
    lock_release(&lock);
    return (const struct code_point *)point;
}
