#include "examine/walk/containers.h"

#include "examine/walk/shares.h"
#include "symbols/entry.h"
#include "symbols/types.h"

#define CONTAINER_ADDRESS(name) &(name),
static const struct container *const table[] = {CONTAINER_ROWS(CONTAINER_ADDRESS)};

/* A node may end in its cached hash. */
enum { NODE_SLACK_BYTES = 16 };

bool containers_recognize(Dwarf_Die *bare, struct step *step)
{
    if (types_kind(*bare) == DECLARED_POINTER || types_is_descriptor(bare)) {
        step->container = types_is_descriptor(bare) ? &fortran_array : &plain_pointer;
        if (!entry_type(bare, &step->target))
            step->target.addr = NULL;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        struct step tried = *step;
        tried.container = table[i];
        if (entry_name_starts_with(dwarf_diename(bare), table[i]->prefix) &&
            table[i]->recognize(bare, &tried)) {
            *step = tried;
            return true;
        }
    }
    return false;
}

const struct container *containers_unwrap_node(Dwarf_Die *type, uint64_t *offset)
{
    static const struct {
        const char *prefix, *member;
        const struct container *container;
    } nodes[] = {
        {"_Rb_tree_node<", "_M_storage", &gnu_tree},
        {"_Hash_node<", "_M_storage", &gnu_hash_table},
        {"_List_node<", "_M_storage", &standard_list},
        {"_Fwd_list_node<", "_M_storage", &standard_forward_list},
        {"_Sp_counted_ptr_inplace<", "_M_storage", &standard_shared_pointer},
        {"__tree_node<", "__value_", &llvm_tree},
        {"__hash_node<", "__value_", &llvm_hash_table},
        {"__list_node<", "__value_", &standard_list},
        {"__forward_list_node<", "__value_", &standard_forward_list},
        {"__shared_ptr_emplace<", "__storage_", &standard_shared_pointer},
    };
    Dwarf_Die bare, value;
    for (size_t i = 0; i < COUNT_OF(nodes) && !dwarf_peel_type(type, &bare); i++)
        if (entry_name_starts_with(dwarf_diename(&bare), nodes[i].prefix) &&
            entry_template_argument(&bare, 0, &value) &&
            containers_has(&bare, nodes[i].member, offset)) {
            *type = containers_value_of(value);
            return nodes[i].container;
        }
    return NULL;
}

Dwarf_Die containers_value_of(Dwarf_Die type)
{
    Dwarf_Die bare, pair;
    uint64_t offset = 0;
    bool wraps = !dwarf_peel_type(&type, &bare) &&
                 (entry_name_starts_with(dwarf_diename(&bare), "__value_type<") ||
                  entry_name_starts_with(dwarf_diename(&bare), "__hash_value_type<"));
    return wraps && (layout_find(bare, "__cc", &offset, &pair) ||
                     layout_find(bare, "__cc_", &offset, &pair))
               ? pair
               : type;
}

bool containers_has(Dwarf_Die *type, const char *member, uint64_t *offset)
{
    Dwarf_Die found;
    return layout_find(*type, member, offset, &found);
}

struct layout *containers_text(struct walk *walk, bool of_rust)
{
    const char *name = of_rust ? "str" : "char";
    void **slot = table_slot(&walk->pool, &walk->layouts.by_name, name, strlen(name));
    if (!*slot) {
        struct layout *text = *slot = POOL_NEW(&walk->pool, struct layout);
        *text = (struct layout){.name = name, .kind = DECLARED_CHAR, .size = 1, .alignment = 1};
    }
    return *slot;
}

void containers_take_buffer(struct walk *walk, struct holder *parent, struct step *step,
                            uintptr_t start, uint64_t used, uint64_t room)
{
    struct layout *layout = layout_of_target(&walk->layouts, step);
    struct walked_block block =
        layout && used <= room ? walk_reach(walk, step, start) : (struct walked_block){0};
    /* An allocator may be asked for a rounder size. */
    if (!block.state || room > block.bytes / layout->size ||
        block.bytes - room * layout->size >= 64 + walk_slack(walk, &block))
        return;
    if (walk_slack(walk, &block) && room)
        block.bytes = room * layout->size;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    uint64_t used_bytes = used * layout->size, resident = walk_resident(walk, &block);
    uint64_t needed = used_bytes + (step->container == &standard_string);
    walk_take(walk, holder, &block, start, used);
    holder->figures.room += (double)room;
    uint64_t spare = resident == block.bytes && needed <= resident
                         ? walk_cost(walk, block.bytes) - walk_cost(walk, needed)
                     : resident > needed + PAGE_BYTES ? resident - needed - PAGE_BYTES
                                                      : 0;
    holder->figures.spare_bytes += (double)spare;
    shares_note_spare(walk, &block, (double)spare);
    if (!layout->steps.count && (step->container->holds_text || block.bytes < BLOCK_LARGE_BYTES))
        walk_compare(walk, holder, &block, start, used_bytes);
}

bool containers_take_node(struct walk *walk, struct holder *parent, struct step *step,
                          uintptr_t node, uint64_t header_bytes)
{
    struct layout *layout = layout_of_target(&walk->layouts, step);
    struct walked_block block = layout ? walk_reach(walk, step, node) : (struct walked_block){0};
    if (!block.state)
        return false;
    uint64_t offset =
        (header_bytes + layout->alignment - 1) / layout->alignment * layout->alignment;
    if (block.bytes < offset + layout->size ||
        block.bytes >=
            offset + layout->size + NODE_SLACK_BYTES + layout->alignment + walk_slack(walk, &block))
        return false;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    walk_take(walk, holder, &block, node + offset, 1);
    holder->figures.link_bytes += (double)(walk_cost(walk, block.bytes) - layout->size);
    return true;
}

bool containers_take_table(struct walk *walk, struct holder *parent, struct step *step,
                           uintptr_t start, uint64_t least_bytes)
{
    struct walked_block block = walk_reach(walk, step, start);
    if (!block.state || block.bytes < least_bytes)
        return false;
    walk_take(walk, walk_holder(walk, parent, step, NULL), &block, start, 0);
    return true;
}
