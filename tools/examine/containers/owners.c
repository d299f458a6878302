/* shared_ptr, unique_ptr and optional, of libstdc++ and of libc++. */
#include "examine/walk/containers.h"

#include "symbols/types.h"

enum { WORD = sizeof(void *) };

static bool is_shared_pointer(Dwarf_Die *type, struct step *step)
{
    return (containers_has(type, "_M_ptr", step->at) || containers_has(type, "__ptr_", step->at)) &&
           entry_template_argument(type, 0, &step->target);
}

/* make_shared puts the object at the end of the block that has the counts. */
static void visit_shared_pointer(struct walk *walk, struct holder *parent, struct step *step,
                                 uintptr_t address)
{
    uintptr_t object = cache_word(&walk->cache, address + step->at[0]);
    struct walked_block counts =
        object ? walk_reach(walk, step, cache_word(&walk->cache, address + step->at[0] + WORD))
               : (struct walked_block){0};
    struct layout *layout = counts.state ? layout_of_target(&walk->layouts, step) : NULL;
    if (!layout)
        return;
    if (object - counts.start >= counts.bytes) {
        containers_take_table(walk, parent, step, counts.start, 0);
        plain_pointer.visit(walk, parent, step, address + step->at[0]);
        return;
    }
    struct layout *dynamic = layout->has_vtable ? vtables_class_at(walk, object) : NULL;
    layout = dynamic ? dynamic : layout;
    /* It may point to a mere member of what it keeps alive. */
    uint64_t offset = object - counts.start, rest = counts.bytes - offset;
    if (rest < layout->size || rest >= layout->size + WORD + walk_slack(walk, &counts) ||
        offset >= 3 * WORD + (layout->alignment > WORD ? layout->alignment : 1))
        return;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    holder->is_single = true;
    walk_take(walk, holder, &counts, object, 1);
    if (!layout->steps.count && counts.bytes < BLOCK_LARGE_BYTES)
        walk_compare(walk, holder, &counts, object, layout->size);
}

const struct container standard_shared_pointer = {
    "shared_ptr<", is_shared_pointer, visit_shared_pointer, "std::shared_ptr", .has_nodes = true};

/* With a deleter that takes no room, it is just the pointer. */
static bool is_unique_pointer(Dwarf_Die *type, struct step *step)
{
    Dwarf_Die bare;
    step->container = &plain_pointer;
    if (types_size(type) != WORD || !entry_template_argument(type, 0, &step->target))
        return false;
    return dwarf_peel_type(&step->target, &bare) || dwarf_tag(&bare) != DW_TAG_array_type ||
           entry_type(&bare, &step->target);
}

const struct container standard_unique_pointer = {.prefix = "unique_ptr<",
                                                  .recognize = is_unique_pointer};

static bool is_optional(Dwarf_Die *type, struct step *step)
{
    return types_size(type) % WORD == 0 && types_size(type) > 2 * WORD &&
           (containers_has(type, "_M_engaged", step->at) ||
            containers_has(type, "__engaged_", step->at)) &&
           entry_template_argument(type, 0, &step->target);
}

static void visit_optional(struct walk *walk, struct holder *parent, struct step *step,
                           uintptr_t address)
{
    struct layout *layout = layout_of_target(&walk->layouts, step);
    if (!layout || !layout->steps.count ||
        cache_number(&walk->cache, address + step->at[0], 1) != 1)
        return;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    holder->is_single = true;
    walk_follow(walk, holder, address, 1);
}

const struct container standard_optional = {"optional<", is_optional, .visit = visit_optional};
