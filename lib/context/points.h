/* The instructions that stacks have passed through, each with its module and its unwinding rule. */
#ifndef REDSPY_CONTEXT_POINTS_H
#define REDSPY_CONTEXT_POINTS_H

#include "base/index.h"
#include "context/modules.h"
#include "context/unwind_rules.h"

/* Never changed or freed. An address gets a new point when another library comes to lie there. */
struct code_point {
    uint32_t id; /* counts up from 1 */
    struct unwind_rule rule;
    const struct module *module; /* NULL for generated code */
    uintptr_t address;
};

extern HIDDEN struct index points_by_address;

/* The latest point for an address, or NULL. The caller checks that its module is still there. */
ALWAYS_INLINE const struct code_point *points_find(uintptr_t address)
{
    return (const struct code_point *)index_find(&points_by_address, address);
}

/* Whether the point describes the code that is at its address now. Lock-free. */
bool point_is_current(const struct code_point *point);

/* The rest need a session. NULL if memory ran out. */
const struct code_point *points_intern(uintptr_t address);
uint32_t points_add_place(struct module_place place); /* an id for what has no address, or 0 */
struct module_place points_place(uint32_t id);
void points_publish(struct tables *tables);

#endif
